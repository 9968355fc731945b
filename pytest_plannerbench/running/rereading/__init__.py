"""Applies another reading to a whole sandbox, as `analyze` and `report` can. No planner is started."""
