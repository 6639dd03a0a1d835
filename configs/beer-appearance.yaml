# Predict the rating for appearance from a whole beer review. People marked sentences as its evidence.
format_version: 3
dataset: beer-multi
aspect: appearance
fraction: 0.18
pieces: 3
headroom: 0  # precision and recall are compared at exact shares of the words
default_label: none
unit: word

evidence: aspects     # the other aspects' ratings tell this one's sentences from correlated ones
sentence_weight: 0.9  # a word's logit leans towards its sentence's mean
anchor: 1.0           # how firmly the game holds the generator to that evidence
entropy: 0.0

pretrained_size: 128  # millions of words about beer make the corpus's own vectors the better half
batch_size: 32
classifier_steps: 800
classifier_rounds: 3
aspect_steps: 3500
pretraining_steps: 500
game_steps: 100
final_steps: 200
checks: 2

best:
  classifier_steps: 1200
  aspect_steps: 9000
  pretraining_steps: 1500
  game_steps: 200
  final_steps: 500
