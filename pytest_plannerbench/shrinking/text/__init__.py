"""A task as the tree of its own text, and the ways to make it smaller.

The validator's model is of no use here: it renames variables and drops what a verdict does not need, and a planner's
bug may hang on either.
"""
