"""Whether a set of players can be told from the population, and by what."""
