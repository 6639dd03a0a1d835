"""The versioned model folder: export, verification and loading."""
