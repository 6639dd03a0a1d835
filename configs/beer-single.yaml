# The paper's single-aspect task: the appearance section of a beer review, positive or negative.
format_version: 1
dataset: beer-single
words: 8
pieces: 4
