"""Checks a bundle, which is not trusted."""
