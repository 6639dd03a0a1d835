"""The HTML report of `evaluate`."""
