"""A modelling study: the answers of its authors, their stored verdicts and the tally."""
