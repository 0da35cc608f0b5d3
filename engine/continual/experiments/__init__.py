"""One experiment a page: its settings, and what it records while a method learns."""
