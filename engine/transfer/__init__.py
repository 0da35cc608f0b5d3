"""Features borrowed from a pretrained network: frozen, or fine-tuned."""
