"""A result's public fields -> the terminal's text and the HTML page."""
