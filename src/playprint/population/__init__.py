"""A model of ordinary players, learnt without labels, and the answers that rest on it."""
