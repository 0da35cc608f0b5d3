"""One lesson a page: its views, captions and guided experiments."""
