"""Images, task streams, tables and text."""
