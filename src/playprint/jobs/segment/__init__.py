"""What kinds of player a population is made of."""
