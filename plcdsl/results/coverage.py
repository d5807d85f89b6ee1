"""What a `link` step found, in plain words: each link if they are few, else the best, the worst and the gaps."""

from collections.abc import Iterator, Sequence

import numpy as np

from plcdsl.core.spelling import chance, either, prefixed
from plcdsl.results.records import Table

MOST_LINKS = 8  # that are told one by one
MOST_NAMED = 5  # in one sentence
MOST_MISSED = 20  # but modems that are not reached are the very answer
MOST_SOURCES = 3
LIKELY, SURE = 0.5, 0.95  # the probabilities from which a link counts as reached, and as beyond doubt
NOTABLE = 0.05  # of a link's rate: what a source of noise must cost it to be named
BACKGROUND = "(background)"  # in noise.csv, the receiver's own noise


def sentences_on_links(table: Table) -> Iterator[str]:
    transmitters, receivers, rates, lower, upper, reached = (
        np.asarray(table[name]) for name in ("transmitter", "receiver", "rate_bps", "lower", "upper", "reached")
    )
    names = [f"{transmitter} -> {receiver}" for transmitter, receiver in zip(transmitters, receivers, strict=True)]

    def verdict(row: int) -> str:
        if np.isnan(reached[row]):
            return "has no finite response"
        is_open, doubt = 0 < reached[row] < SURE, f"works with a probability of {chance(reached[row])}"
        if reached[row] < LIKELY:
            return f"is NOT reached; it {doubt}" if is_open else "is NOT reached"
        ends = prefixed(lower[row], "bit/s"), prefixed(upper[row], "bit/s")
        interval = f" (95 %: {ends[0]} to {ends[1]})" if ends[0] != ends[1] else ""
        carries = f"carries up to {prefixed(rates[row], 'bit/s')}{interval}"
        return f"{carries}, and {doubt}" if is_open else carries

    works = reached >= LIKELY
    rows = np.flatnonzero(works)
    ranked = rows[np.lexsort((lower[rows], rates[rows]))]
    if len(names) <= MOST_LINKS:
        yield from (f"{name} {verdict(row)}." for row, name in enumerate(names))
        if len(rows) and len(names) > 2 and rates[ranked[-1]] > rates.min():
            yield f"The best is {names[ranked[-1]]}, and the worst {names[np.lexsort((reached, rates))[0]]}."
        yield from _on_noise(table, names)
        return
    yield f"{len(rows):,} of {len(names):,} links are reached."
    if len(rows):
        yield f"The best, {names[ranked[-1]]}, {verdict(ranked[-1])}."
        yield f"The worst of them, {names[ranked[0]]}, {verdict(ranked[0])}."
    if len(doubtful := np.flatnonzero(works & (reached < SURE))):
        yield f"Less than {100 * SURE:.0f} % sure: {some([names[row] for row in doubtful])}."
    heard = set(receivers[works])
    deaf = [receiver for receiver in dict.fromkeys(receivers) if receiver not in heard]
    if len(set(transmitters)) == 1 and deaf:
        yield f"NOT reached from `{transmitters[0]}`: {some(deaf, MOST_MISSED)}."
    elif not works.all():
        yield f"NOT reached: {some([names[row] for row in np.flatnonzero(~works)])}."
    if len(set(transmitters)) > 1 and deaf:
        yield f"No transmitter reaches {some(deaf)}."
    yield from _on_noise(table, names)


def _on_noise(table: Table, names: Sequence[str]) -> Iterator[str]:
    """The sources that cost links most, the dearest first, each with the link that it costs most."""
    if "costliest" not in table:
        return
    sources, costs, rates = (np.asarray(table[name]) for name in ("costliest", "cost_bps", "rate_bps"))
    notable = costs > NOTABLE * rates
    if not notable.any():
        yield f"No one source of noise costs a link more than {100 * NOTABLE:.0f} % of its rate."
    dearest = sorted(set(sources[notable]), key=lambda source: (-costs[notable & (sources == source)].sum(), source))
    for source in dearest[:MOST_SOURCES]:
        rows = np.flatnonzero(notable & (sources == source))
        row, whom = rows[np.argmax(costs[rows])], f"{len(rows):,} links" if len(rows) > 1 else "one link"
        gain = f"{names[row]} would gain {prefixed(costs[row], 'bit/s', 3)}"
        yield f"Noise from `{source}` costs {whom} most: without it, {gain}."


def some(names: Sequence[str], most: int = MOST_NAMED) -> str:
    quoted = [f"`{name}`" for name in names[:most]]
    return either(quoted if len(names) <= most else [*quoted, f"{len(names) - most:,} more"], "and")
