"""The command's arguments and its help."""

from argparse import ArgumentParser, ArgumentTypeError, RawDescriptionHelpFormatter
from collections.abc import Callable
from pathlib import Path

from plcdsl import __version__
from plcdsl.cli.generating import add_generator_options

STATUSES = """exit status:
  0  done
  1  a bad netlist or bad data
  2  bad usage
  3  results were written, but a fit does not explain its data, or is undecided"""


def parser() -> ArgumentParser:
    top = ArgumentParser(
        prog="plcdsl",
        description="Simulates and calibrates power-line communication channels that netlists describe.",
        epilog=STATUSES,
        formatter_class=RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"plcdsl {__version__}")
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, module: str, summary: str) -> ArgumentParser:
        added = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        added.set_defaults(function=f"plcdsl.cli.{module}:{name}", usage_error=added.error)
        return added

    run = command("run", "running", "run the steps of netlists, and write their results")
    run.add_argument("files", nargs="+", type=Path, metavar="FILE")
    run.add_argument("--out", type=Path, metavar="DIR", help="the results' folder; with several files, the one above")
    run.add_argument("--seed", type=_whole(0), metavar="N", help="takes the place of the netlist's `seed`")
    run.add_argument(
        "--set", type=_setting, action="append", default=[], metavar="NAME=VALUE", help="give a `param` another value"
    )
    run.add_argument("--fresh", action="store_true", help="run every step, even if its inputs have not changed")
    run.add_argument("--jobs", type=_whole(1), metavar="N", help="cores for one file, or files at a time")
    run.add_argument("--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address")

    diff = command("diff", "tools", "say how verdicts, unknowns and rates differ between two folders of results")
    diff.add_argument("old", type=Path, metavar="OLD")
    diff.add_argument("new", type=Path, metavar="NEW")

    check = command("check", "tools", "report all that is wrong with netlists and their data")
    check.add_argument("files", nargs="+", type=Path, metavar="FILE")

    fmt = command("fmt", "tools", "rewrite netlists in the canonical layout")
    fmt.add_argument("files", nargs="+", type=Path, metavar="FILE")
    fmt.add_argument("--check", action="store_true", help="write nothing, and exit with 1 if a file would change")

    explain = command("explain", "explaining", "show a netlist's unknowns, priors and compiled plan")
    explain.add_argument("file", type=Path, metavar="FILE")

    generate = command("generate", "tools", "print a random netlist with a synthetic measurement")
    generate.add_argument("kind", choices=("industrial", "home", "site", "house", "plant", "feeder"))
    generate.add_argument("--seed", type=_whole(0), default=0, metavar="N", help="fixes the network and its truth")
    add_generator_options(generate, _whole(1))

    sample = command("sample", "sampling", "write a data set of channels, of a netlist or of new networks")
    sample.add_argument("source", metavar="SOURCE", help="a netlist, or a kind of `generate`")
    sample.add_argument("--count", type=_whole(1), required=True, metavar="N", help="of samples")
    sample.add_argument("--out", type=Path, required=True, metavar="FILE.nc")
    sample.add_argument("--taps", type=_whole(2), metavar="N", help="of each impulse response; it needs --rate")
    sample.add_argument("--rate", metavar="FREQUENCY", help="of the taps, such as 200MHz")
    sample.add_argument("--seed", type=_whole(0), default=0, metavar="N", help="fixes the samples")
    sample.add_argument("--posterior", type=Path, metavar="DIR", help="the folder of a `calibrate` step to draw from")
    sample.add_argument("--during", metavar="SCENARIO", help="in place of the network as declared")
    sample.add_argument("--jobs", type=_whole(1), metavar="N", help="processes; by default one for each core")
    sample.add_argument("--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address")
    add_generator_options(sample, _whole(1))

    grid = command("import", "importing", "print a netlist for an OpenDSS or a pandapower network")
    grid.set_defaults(function="plcdsl.cli.importing:import_grid")
    grid.add_argument("file", type=Path, metavar="FILE", help="a master .dss file, or a .json file")
    grid.add_argument("--transformer", metavar="NAME", help="the one whose feeder to take, if there are several")

    inspect = command("inspect", "tools", "list the traces in a measurement file, or the links in a report")
    inspect.add_argument("file", type=Path, metavar="MEASUREMENT")
    inspect.add_argument("--json", action="store_true", help="print JSON")
    inspect.add_argument("--trace", metavar="NAME", help="which trace, or what an unnamed one is, such as S21")
    inspect.add_argument("--format", help="what its numbers are, if it does not say, such as db")
    inspect.add_argument("--frequency-unit", metavar="UNIT", help="that of its frequencies, if it does not say")
    inspect.add_argument("--unit", help="that of a spectrum's levels, if it does not say, such as dBm")

    lsp = command("lsp", "tools", "serve an editor over standard input and output")
    lsp.add_argument("--stdio", action="store_true", help="changes nothing; some editors pass it")
    return top


def _setting(text: str) -> tuple[str, str]:
    name, _, value = (part.strip() for part in text.partition("="))
    if not (name and value):
        raise ArgumentTypeError(f'takes a name and a value, as in drop="20 m", not {text!r}')
    return name, value


def _whole(least: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not (text.isdecimal() and len(text) < 20 and least <= int(text) <= 2**53):
            raise ArgumentTypeError(f"takes a whole number from {least} to 2^53, not {text!r}")
        return int(text)

    return read
