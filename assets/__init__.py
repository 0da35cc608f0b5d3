"""Embedded data and checkpoints. README.md beside this file credits each."""

from pathlib import Path

FOLDER = Path(__file__).parent
