"""Setting the required accuracy of a trained model, as a new version."""
