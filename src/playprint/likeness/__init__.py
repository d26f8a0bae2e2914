"""Frames -> answers: the networks, their training, features, regularity and moments."""
