title: Beer palate, 20% of the words
source: beer-palate
settings: {fraction: 0.2, unit: token, classifier_rounds: 1}
reference: introspective-minimax
columns: [accuracy, token_recall, token_precision, annotated_fraction]
arms:
  lei: {variant: lei}
  minimax: {variant: minimax}
  introspective-minimax:
paper:
  all: {accuracy: 80.04}
  lei: {accuracy: 76.49, token_recall: 55.37}
  minimax: {accuracy: 75.64, token_recall: 61.20}
