"""The Keras models that play the game."""
