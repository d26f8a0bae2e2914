"""Logs as named vectors. Nothing here sees a label."""
