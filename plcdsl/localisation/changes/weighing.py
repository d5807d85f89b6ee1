"""Weighs the suspects for one change against one another, and against a difference that none of them explains."""

from collections.abc import Iterable
from dataclasses import dataclass
from operator import attrgetter

import numpy as np
from scipy.special import logsumexp

from plcdsl.core.arrays import Complexes
from plcdsl.localisation.changes.accounts import Account, Suspect
from plcdsl.localisation.changes.scales import QUARTER, WHOLE, Scales
from plcdsl.localisation.changes.surveys import Difference

# Of each round: the radians of line between the places that are tried, and how many suspects go on.
ROUNDS = (0.5, 12), (0.1, 8), (0.1, 8)
HOPELESS = -10.0  # nats of evidence, which no finer round would make up


@dataclass(frozen=True, eq=False)
class Weighing:
    accounts: list[Account]  # the best first
    evidence: float  # for any of them against none, in nats
    steady: Complexes  # the difference, less the drift that would explain it with no change
    left: Complexes  # what the best account and its drift leave


def weigh(difference: Difference, values: Complexes, suspects: Iterable[Suspect]) -> Weighing:
    """Each round takes the drift, the ε and the redundancy that the best account of the round before has left."""
    whole, ones = np.full(len(values), WHOLE), np.ones(len(values))
    steady = values - Scales(difference, values, values, ones).drift(values, whole)
    scales = Scales(difference, values, steady, ones)
    scales = Scales(difference, values, steady, scales.redundancy_of(steady, whole))
    contenders, errors, drift = list(suspects), np.full(len(values), QUARTER), np.zeros_like(values)
    for step, count in ROUNDS:
        target = scales.target(errors, drift)
        tried = {account: suspect for suspect in contenders for account in suspect(scales, target, step)}
        accounts = sorted((account for account in tried if np.isfinite(account.cost)), key=attrgetter("cost"))
        if not accounts:
            return Weighing([], -np.inf, steady, steady)
        contenders = list(dict.fromkeys(tried[account] for account in accounts))[:count]
        best, (nothing,) = accounts[0], scales.costs(values[None])[0]
        errors, drift = best.errors, scales.drift(values - best.effect, best.errors)
        evidence = float(logsumexp([nothing - account.cost for account in accounts]))
        weighing = Weighing(accounts, evidence, steady, values - best.effect - drift)
        if evidence < HOPELESS:
            break
        scales = Scales(difference, values, values - drift, scales.redundancy_of(weighing.left, errors))
    return weighing
