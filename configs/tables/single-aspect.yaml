title: Single-aspect beer, 8 words in 4 pieces
source: beer-single
settings: {unit: token, classifier_rounds: 1}
reference: introspective-minimax
columns: [accuracy, complement_accuracy, fresh_complement_accuracy, audit.reader_on_rationale, audit.reader_on_complement]
arms:
  random: {generator: random, variant: lei, pretraining_steps: 0, game_steps: 0, final_steps: 400, anchor: 0, pieces: null}
  lei: {variant: lei}
  minimax: {variant: minimax}
  introspective: {variant: introspective}
  introspective-minimax:
paper:
  all: {accuracy: 87.1}
  random: {accuracy: 74.3, complement_accuracy: 83.1}
  lei: {accuracy: 81.4, complement_accuracy: 74.6}
  minimax: {accuracy: 82.9, complement_accuracy: 73.2}
  introspective: {accuracy: 87.0, complement_accuracy: 85.8}
  introspective-minimax: {accuracy: 86.8, complement_accuracy: 78.5}
