"""A file or a data frame -> a Table, with one module for each format."""
