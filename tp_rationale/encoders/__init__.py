"""What turns words into numbers: n-grams, word vectors, the BiLSTM and pretrained transformers."""
