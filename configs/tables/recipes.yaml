title: Single-aspect beer, by recipe
source: beer-single
settings: {unit: token, classifier_rounds: 1}
columns: [accuracy, complement_accuracy, fresh_complement_accuracy, audit.reader_on_rationale, audit.reader_on_complement]
arms:
  default:
  paper: {recipe: paper, game_steps: 1000, checks: 5}  # its own 40,000 steps take hours on a CPU
  dr: {recipe: dr}
  mcd: {recipe: mcd}
