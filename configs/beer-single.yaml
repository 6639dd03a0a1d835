# The paper's single-aspect task: the appearance section of a beer review, positive or negative.
format_version: 1
dataset: beer-single
words: 8
pieces: 4

complement_weight: 2  # these short texts repeat their verdict, so the third player needs a strong voice
distillation: 1       # their labels are noisy
game_steps: 400
