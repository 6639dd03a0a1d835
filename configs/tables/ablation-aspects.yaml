title: Beer palate, with one part taken out
source: beer-palate
columns: [accuracy, token_f1, annotated_fraction]
arms:
  default:
  no sentence prior: {sentence_weight: 0}
  no anchor: {anchor: 0}
  no other ratings: {evidence: gradient}
