title: SemEval relations, 5 words in 2 pieces
source: semeval
settings: {unit: token, classifier_rounds: 1}
reference: introspective-minimax
columns: [accuracy, complement_accuracy, semeval_macro_f1]
arms:
  random: {generator: random, variant: lei, pretraining_steps: 0, game_steps: 0, final_steps: 400, anchor: 0, pieces: null}
  lei: {variant: lei}
  minimax: {variant: minimax}
  introspective: {variant: introspective}
  introspective-minimax:
paper:
  all: {accuracy: 77.76}
  random: {accuracy: 51.79, complement_accuracy: 64.85}
  lei: {accuracy: 73.51, complement_accuracy: 43.02}
  minimax: {accuracy: 75.63, complement_accuracy: 35.34}
  introspective: {accuracy: 77.13, complement_accuracy: 60.56}
  introspective-minimax: {accuracy: 76.27, complement_accuracy: 43.06}
