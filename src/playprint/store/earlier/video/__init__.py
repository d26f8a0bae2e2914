"""Video models of formats 1 and 2, and the features and the judge that format 1 goes by."""
