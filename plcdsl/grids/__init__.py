"""A utility's model of its grid, from OpenDSS or pandapower, as a netlist. The makers' libraries read the files."""

from pathlib import Path
from pkgutil import resolve_name

from plcdsl.core.errors import refuse
from plcdsl.grids.feeders import feeder_of
from plcdsl.grids.records import Grid
from plcdsl.grids.writing import netlist_of

# By name, since their libraries are optional and slow to import.
_READERS = {".dss": "plcdsl.grids.opendss:read_opendss", ".json": "plcdsl.grids.pandapower:read_pandapower"}


def imported(path: Path, transformer: str | None = None) -> str:
    """The netlist of all that one transformer feeds."""
    if (reader := _READERS.get(path.suffix.casefold())) is None:
        hint = "name the master `.dss` file of an OpenDSS model, or a `.json` file from pandapower's `to_json`"
        raise refuse(f"`{path}` is no kind of file that can be imported", hint=hint)
    try:
        read = resolve_name(reader)
    except ImportError as error:
        raise refuse(
            f"importing `{path}` needs `{error.name}`", hint='install it with `pip install ".[grid]"`'
        ) from None
    grid: Grid = read(path)
    return netlist_of(feeder_of(grid, transformer), path.name)
