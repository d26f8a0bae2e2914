"""A log -> the model of ordinary players, without labels."""
