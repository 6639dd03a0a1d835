title: Beer aroma, 20% of the words
source: beer-aroma
settings: {fraction: 0.2, unit: token, classifier_rounds: 1}
reference: introspective-minimax
columns: [accuracy, token_recall, token_precision, annotated_fraction]
arms:
  lei: {variant: lei}
  minimax: {variant: minimax}
  introspective-minimax:
paper:
  all: {accuracy: 86.25}
  lei: {accuracy: 79.29, token_recall: 51.34}
  minimax: {accuracy: 80.80, token_recall: 57.13}
