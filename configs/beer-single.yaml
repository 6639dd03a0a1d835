# The paper's single-aspect task: the appearance section of a beer review, positive or negative.
format_version: 3
dataset: beer-single
words: 8
pieces: 4
default_label: none
unit: word

complement_weight: 2  # these short texts repeat their verdict, so the third player needs a strong voice
distillation: 1       # their labels are noisy
classifier_rounds: 1  # two more take a minute, for under half a point
game_steps: 250
final_steps: 80
checks: 1

best:
  units: 128
  pretrained_size: 384
  dropout: 0.5
  word_dropout: 0.15
  classifier_steps: 2200
  pretraining_steps: 200
  game_steps: 1200
  masks: 4
  entropy: 0.03
  complement_weight: 1
  predictor_rate: 0.0007
  final_steps: 300
  checks: 2
