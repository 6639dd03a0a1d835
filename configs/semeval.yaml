# SemEval-2010 Task 8: which of 19 relations holds between two tagged entities.
format_version: 1
dataset: semeval
task: relation
words: 5
pieces: 2
