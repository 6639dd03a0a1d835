"""The parts of a text that no player reads: finding them, counting them, and suggesting more."""
