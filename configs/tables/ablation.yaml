title: Single-aspect beer, with one part taken out
source: beer-single
columns: [accuracy, complement_accuracy, fresh_complement_accuracy, audit.reader_on_rationale, audit.reader_on_complement]
arms:
  default:
  no third player: {variant: introspective}
  no introspection: {variant: minimax}
  no game: {game_steps: 0}
  no pre-training: {pretraining_steps: 0}
  no distillation: {distillation: 0}
  one mask, moving baseline: {masks: 1}
  no packing: {packing: false}
  no pretrained vectors: {vectors: corpus}
