"""Readers of the data that users bring."""
