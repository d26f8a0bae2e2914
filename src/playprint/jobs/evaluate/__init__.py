"""How well each method labels players that it has not seen. Read `job.py` first."""
