"""Raw text to label and spans as one graph, and the result types."""
