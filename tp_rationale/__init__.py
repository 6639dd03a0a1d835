"""Text classifiers that show their evidence."""
