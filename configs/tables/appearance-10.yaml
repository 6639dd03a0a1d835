title: Beer appearance, 10% of the words
source: beer-appearance
settings: {fraction: 0.1, unit: token, classifier_rounds: 1}
reference: introspective-minimax
columns: [accuracy, token_precision, token_recall, annotated_fraction]
arms:
  random: {generator: random, variant: lei, pretraining_steps: 0, game_steps: 0, final_steps: 300, anchor: 0, pieces: null}
  lei: {variant: lei}
  minimax: {variant: minimax}
  introspective: {variant: introspective}
  introspective-minimax:
paper:
  all: {accuracy: 87.59}
  random: {accuracy: 65.70, token_precision: 17.75}
  lei: {accuracy: 82.05, token_precision: 86.14}
  minimax: {accuracy: 83.45, token_precision: 86.54}
  introspective: {accuracy: 87.10, token_precision: 68.37}
  introspective-minimax: {accuracy: 86.16, token_precision: 85.67}
