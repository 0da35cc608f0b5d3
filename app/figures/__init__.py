"""The theme, and figure builders that more than one page uses."""
