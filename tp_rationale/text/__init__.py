"""Words with offsets, the vocabulary and word vectors."""
