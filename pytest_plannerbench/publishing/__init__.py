"""Bundles: one file with which a reviewer checks every plan and number of a sweep."""
