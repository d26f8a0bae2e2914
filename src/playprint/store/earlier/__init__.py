"""Formats 1 and 2: a module for each kind of model, whose `tree` lays a file out as today."""
