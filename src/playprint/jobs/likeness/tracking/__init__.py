"""Format 2's features: frames -> tracks of figures and the camera -> named habits."""
