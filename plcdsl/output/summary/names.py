"""Lists of names in a sentence."""

from collections.abc import Sequence

from plcdsl.core.spelling import either

MOST_NAMED = 5
MOST_IN_AN_ANSWER = 200  # where the names are what was asked for, such as the meters that are not reached


def some(names: Sequence[str], most: int = MOST_NAMED) -> str:
    quoted = [f"`{name}`" for name in names[:most]]
    return either(quoted if len(names) <= most else [*quoted, f"{len(names) - most:,} more"], "and")
