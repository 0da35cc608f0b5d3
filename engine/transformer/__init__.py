"""Attention, and the small language models built on it."""
