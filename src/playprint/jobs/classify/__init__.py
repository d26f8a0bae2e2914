"""Labelled players -> a classifier, its evaluation, and predictions with their reasons."""
