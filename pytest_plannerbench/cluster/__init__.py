"""A sweep on a cluster: writing its jobs, watching it, and joining its parts."""
