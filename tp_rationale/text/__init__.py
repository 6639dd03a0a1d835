"""From raw text to words with offsets, and to the units that are shown, in core TensorFlow ops."""
