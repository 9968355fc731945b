"""Keeps numpy to one thread."""

# OpenBLAS reads this as numpy is imported. By default it starts a thread on each core.
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}
