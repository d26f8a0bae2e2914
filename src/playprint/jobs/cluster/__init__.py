"""Groups of players who play alike."""
