"""The phases of a training run, their batches and checkpoints."""
