"""From a task on which a planner fails to a small one on which it fails in the same way.

`session.shrink` is the way in. `text/` makes smaller tasks, `checks` says whether one still fails, `trials` runs
those checks, and `search` decides what to try next.
"""
