"""Measurements on real data. Each module is a command that prints Markdown, as docs/results.md lists."""
