"""The players who play most alike."""
