"""Questions put to a stored model about some words of a text."""
