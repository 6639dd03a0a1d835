"""Choosing on held-out rows which answers a person should review."""
