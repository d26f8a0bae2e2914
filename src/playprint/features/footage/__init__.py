"""Recordings -> named habits: of a flat game's tracks, or of a first-person camera.

No other part of `features` knows a frame.
"""
