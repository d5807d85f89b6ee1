"""Netlists drawn at random, each with a synthetic measurement and a `calibrate` step."""

from collections.abc import Callable

from plcdsl.generate.feeders import feeder
from plcdsl.generate.houses import house
from plcdsl.generate.papers import home, industrial
from plcdsl.generate.plants import plant
from plcdsl.generate.sites import site

__all__ = ["GENERATORS", "feeder", "home", "house", "industrial", "plant", "site"]

GENERATORS: dict[str, Callable[..., str]] = {
    kind.__name__: kind for kind in (industrial, home, site, house, plant, feeder)
}
