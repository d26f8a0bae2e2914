"""Following the figures and the camera of a flat game: frames -> tracks -> movements."""
