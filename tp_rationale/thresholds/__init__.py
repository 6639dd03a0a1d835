"""Choosing on held-out rows which answers a person should review, and how readily a rare class is given."""
