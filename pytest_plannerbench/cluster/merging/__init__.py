"""Joins sandboxes, such as those of a CI matrix, into one. The sources are only read."""
