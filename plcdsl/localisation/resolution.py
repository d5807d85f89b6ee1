"""How finely places, lengths and probabilities are told apart, for changes and for missing branches alike."""

LISTED = 0.01  # the least probability for a row of a table
ONE_PLACE_M = 1.0  # places that are nearer to each other count as one
CORD_M = 3.0  # the longest that an appliance has
SHORTEST_M = 2 * ONE_PLACE_M  # of a branch; a shorter one is taken for a part of a load
