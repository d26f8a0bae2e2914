"""Measuring first-person play, where the camera is the player's hand."""
