"""Continual learning: one file a method, on one shared training loop."""
