title: Beer appearance at 20%, with and without pre-training
source: beer-appearance
settings: {fraction: 0.2, unit: token, classifier_rounds: 1}
reference: introspective-minimax
columns: [accuracy, token_recall, token_precision, annotated_fraction]
arms:
  introspective, no pre-training: {variant: introspective, pretraining_steps: 0, anchor: 0}
  introspective-minimax, no pre-training: {pretraining_steps: 0, anchor: 0}
  pre-training only: {game_steps: 0}  # without the game, the two variants are the same model
  introspective: {variant: introspective}
  introspective-minimax:
paper:
  all: {accuracy: 87.59}
  introspective, no pre-training: {accuracy: 87.39, token_recall: 30.57}
  introspective-minimax, no pre-training: {accuracy: 86.64, token_recall: 78.19}
  pre-training only: {accuracy: 84.51, token_recall: 72.93}
  introspective: {accuracy: 87.50, token_recall: 59.63}
  introspective-minimax: {accuracy: 86.86, token_recall: 79.40}
