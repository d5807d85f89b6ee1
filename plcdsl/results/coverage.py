"""The terms in which `link` and `deploy` state which links work."""

LIKELY, SURE = 0.5, 0.95  # the probabilities from which a link counts as reached, and as beyond doubt
BACKGROUND = "(background)"  # in noise.csv, the receiver's own noise
