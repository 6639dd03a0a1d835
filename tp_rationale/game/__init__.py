"""The game's equations as pure tensor functions, and its training step."""
