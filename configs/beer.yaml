# One model for a beer review's appearance, aroma and palate, each with its own evidence.
format_version: 3
dataset: beer
fraction: 0.145  # for each aspect, on average
pieces: 3
headroom: 0
default_label: none
unit: word

evidence: aspects
sentence_weight: 0.9
anchor: 1.0
entropy: 0.0

pretrained_size: 128
batch_size: 32
classifier_steps: 1200
classifier_rounds: 2
aspect_steps: 7000
pretraining_steps: 2000
game_steps: 150
final_steps: 600
checks: 1

best:
  aspect_steps: 12000
  pretraining_steps: 4000
  final_steps: 1200
