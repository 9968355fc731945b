"""The results of other tools, read as ours, and ours written for them."""
