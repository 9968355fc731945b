"""What we make of a run: its statistics, its claim, and the verdicts on its plans."""
