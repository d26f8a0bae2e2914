"""Overcooked in small: its rules, a renderer and scripted cooks."""
