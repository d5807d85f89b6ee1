"""What the usual names of conductors say of them."""

from collections.abc import Iterable

_EARTHS = {"pe", "pen", "e", "g", "gnd", "earth", "ground", "cpc"}
_NEUTRALS = {"n", "neutral"}


def is_earth(name: str) -> bool:
    return name.casefold() in _EARTHS


def phases_among(conductors: Iterable[str]) -> list[str]:
    """All but the neutral and the reference."""
    *others, _ = conductors
    return [name for name in others if name.casefold() not in _NEUTRALS and not is_earth(name)]
