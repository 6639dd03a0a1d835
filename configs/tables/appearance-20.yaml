title: Beer appearance, 20% of the words
source: beer-appearance
settings: {fraction: 0.2, unit: token, classifier_rounds: 1}
reference: introspective-minimax
columns: [accuracy, token_recall, token_precision, annotated_fraction]
arms:
  random: {generator: random, variant: lei, pretraining_steps: 0, game_steps: 0, final_steps: 300, anchor: 0, pieces: null}
  lei: {variant: lei}
  minimax: {variant: minimax}
  introspective: {variant: introspective}
  introspective-minimax:
paper:
  all: {accuracy: 87.59}
  random: {accuracy: 72.31, token_recall: 19.84}
  lei: {accuracy: 83.88, token_recall: 79.98}
  minimax: {accuracy: 84.25, token_recall: 85.16}
  introspective: {accuracy: 87.50, token_recall: 59.63}
  introspective-minimax: {accuracy: 86.86, token_recall: 79.40}
