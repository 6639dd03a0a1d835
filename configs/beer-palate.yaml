# Predict the rating for palate from a whole beer review. People marked sentences as its evidence.
format_version: 1
dataset: beer-multi
aspect: palate
fraction: 0.12
pieces: 3
evidence: aspects     # the other aspects' ratings tell this one's sentences from correlated ones
sentence_weight: 0.8  # a word's logit leans towards its sentence's mean
anchor: 1.0           # how firmly the game holds the generator to that evidence
