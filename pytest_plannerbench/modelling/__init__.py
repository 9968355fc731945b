"""A modelling study: the problems and plans that its authors wrote, their stored verdicts and the tally."""
