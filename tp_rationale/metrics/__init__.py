"""Scores and the degeneration audit. Nothing here imports TensorFlow."""
