"""`plannerbench setup`: from a few answers to a sweep that is ready to submit."""
