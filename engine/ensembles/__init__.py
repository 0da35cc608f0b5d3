"""Ensembles of small neural networks."""
