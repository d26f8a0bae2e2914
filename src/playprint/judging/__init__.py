"""Rows of numbers with their players -> verdicts. It knows nothing of frames or actions."""
