"""Our accuracy, speed and size beside those of the peers, from 8 training rows a class to all."""
