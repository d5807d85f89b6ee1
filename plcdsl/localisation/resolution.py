"""How finely places, lengths and probabilities are told apart, for changes and for missing branches alike."""

LISTED = 0.01  # the least probability for a row of a table
ONE_PLACE_M = 1.0  # places that are nearer to each other count as one
RADIANS = 1.0  # of a round trip at the top of the band, between two lengths or two places that are tried
FAINT = 0.05  # a reflection that differs by this much from an open circuit is hardly a load
CORD_M = 3.0  # the longest that an appliance has
SHORTEST_M = 2 * ONE_PLACE_M  # of a branch; a shorter one is taken for a part of a load
