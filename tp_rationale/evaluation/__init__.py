"""Running a stored model on labelled rows, beside its baselines."""
