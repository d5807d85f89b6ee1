"""The options that shape generated networks. Each is a keyword of some generators, and is refused for the others."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Mapping
from inspect import signature

from plcdsl.generate import GENERATORS

SIZES = {
    "rooms": "for `industrial` and `home`; by default 6 and 4",
    "bays": "for `site`; by default 4",
    "circuits": "for `house`; by default 3",
    "wires": "for `house`: 2, or by default 3",
    "panels": "for `plant`; by default 1",
    "meters": "for `feeder`; by default 20",
}
FLAGS = {"unknown_types": "--unknown-types or --known-types", "wide": "--wide", "unknown_phases": "--unknown-phases"}


def add_generator_options(parser: ArgumentParser, whole: Callable[[str], int]) -> None:
    group = parser.add_argument_group("generated networks")
    for name, meaning in SIZES.items():
        group.add_argument(f"--{name}", type=whole, metavar="N", help=meaning)
    types = group.add_mutually_exclusive_group()
    types.add_argument("--unknown-types", action="store_const", const=True, help="the default for `home`")
    types.add_argument(
        "--known-types", action="store_const", const=False, dest="unknown_types", help="the default for the others"
    )
    wide, phases = (
        "for `industrial`: radii unknown, lengths of 2 to 20 m",
        "for `feeder`: each house's phase is a choice",
    )
    group.add_argument("--wide", action="store_const", const=True, help=wide)
    group.add_argument("--unknown-phases", action="store_const", const=True, help=phases)


def generator_keywords(options: Namespace, kind: str | None) -> Mapping[str, object]:
    """Those that were given, once the generator has accepted them. Without a `kind`, none may be given."""
    keywords = {name: value for name in (*SIZES, *FLAGS) if (value := getattr(options, name)) is not None}
    for name in keywords:
        kinds = [own for own, generate in GENERATORS.items() if name in signature(generate).parameters]
        if kind not in kinds:
            options.usage_error(f"{FLAGS.get(name, f'--{name}')} is for `{'`, `'.join(kinds)}` alone")
    if kind:
        try:
            GENERATORS[kind](0, **keywords)
        except ValueError as error:
            options.usage_error(str(error))
    return keywords
