"""The queue, workers and cache that serve experiments to many viewers."""
