"""What scores a phrase, from its own words alone: n-grams, a frozen sentence encoder and a BiLSTM."""
