"""The local server: TF Serving's REST protocol, and a page on which to try a model."""
