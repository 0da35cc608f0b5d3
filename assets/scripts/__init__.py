"""Commands that rebuild the embedded files."""
