"""Labelling players from labelled ones.

`job.py` fits one of the `methods/` into a `model.py`. To predict, it measures the model's
`track_record.py` on `folds.py`, sets a threshold from that in `review.py`, and gives each player
an `explanation.py`.
"""
