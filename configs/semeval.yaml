# SemEval-2010 Task 8: which of 19 relations holds between two tagged entities.
format_version: 3
dataset: semeval
task: relation
words: 5
pieces: 2
default_label: none
unit: word

class_weighting: 0       # the score is plain accuracy
complement_weight: 0.25  # the entities hold most of the evidence, so the complement is weak already
classifier_steps: 1200
game_steps: 280
final_steps: 300
checks: 4

best:
  encoder: transformer
  generator_encoder: bilstm
  units: 64
  dropout: 0.1
  transformer_rate_scale: 0.06
  classifier_steps: 1125
  pretraining_steps: 400
  game_steps: 240
  final_steps: 340
  checks: 2
