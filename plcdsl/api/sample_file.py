"""Streams samples into a netCDF file. It is written with h5py, which takes a tenth of h5netcdf's time for a write."""

import math
import os
import shutil
import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import xarray as xr
from numpy.typing import NDArray

from plcdsl import __version__
from plcdsl.api.sampling import UNUSED
from plcdsl.core.errors import refuse

TITLE = "Power-line channels from plcdsl sample"
CHUNK_BYTES = 2**17  # well within HDF5's cache, so that samples which come one by one are written together


def write_samples(path: Path, parts: Iterable[xr.Dataset], count: int, facts: Mapping[str, object]) -> None:
    """The parts come in order. The file arrives whole or not at all, and replaces only an earlier one of its kind."""
    target = Path(os.path.realpath(path))
    partial = target.parent / f".{uuid.uuid4().hex}.partial"
    try:
        if target.exists() and not _is_ours(target):
            raise refuse(f"`{path}` exists, and is no data set of channels", hint="give `--out` another name")
        target.parent.mkdir(parents=True, exist_ok=True)
        with h5py.File(partial, "x", track_order=True) as file:
            file.attrs.update(title=TITLE, plcdsl_version=__version__, **facts)
            axes: dict[str, dict[object, int]] = {}
            for index, part in enumerate(parts):
                if index == 0:
                    _check_room(target.parent, part, count)
                _append(file, axes, part)
        os.replace(partial, target)
    except OSError as error:
        raise refuse(f"cannot write `{path}`: {os.strerror(error.errno) if error.errno else error}") from None
    finally:
        with suppress(OSError):
            partial.unlink()


def _is_ours(path: Path) -> bool:
    if not (path.is_file() and h5py.is_hdf5(path)):
        return False
    with h5py.File(path, "r", locking=False) as file:
        return str(file.attrs.get("title")) == TITLE


def _check_room(folder: Path, part: xr.Dataset, count: int) -> None:
    needed = sum(variable.nbytes for variable in part.data_vars.values()) * count / part.sizes["sample"]
    if needed > (free := shutil.disk_usage(folder).free):
        message = f"this data set needs {needed / 1e9:,.1f} GB, but `{folder}` has room for {free / 1e9:,.1f} GB"
        raise refuse(message, hint="take fewer samples, channels or taps")


def _append(file: Any, axes: dict[str, dict[object, int]], part: xr.Dataset) -> None:
    """`axes` has the place of each label so far. Networks differ in their unknowns, so a part may bring new labels."""
    places = {}
    for axis in map(str, part.dims):
        if axis != "sample":
            known = axes.setdefault(axis, {})
            labels = part.variables[axis].values.tolist()
            places[axis] = np.array([known.setdefault(label, len(known)) for label in labels], np.int64)
    first = int(part.variables["sample"].values[0])
    sizes = {axis: len(known) for axis, known in axes.items()} | {"sample": first + part.sizes["sample"]}
    # An axis's own variable comes first, since the others are tied to it.
    for name in sorted(map(str, part.variables), key=lambda name: name not in part.dims):
        variable = part.variables[name]
        along = tuple(map(str, variable.dims))
        for label, values in _real(name, variable.values).items():
            is_new, shape = label not in file, tuple(sizes[axis] for axis in along)
            stored = _created(file, label, along, values, part) if is_new else file[label]
            if along[0] == "sample":
                stored.resize(shape)
                stored[first:] = _scattered(values, [places[axis] for axis in along[1:]], shape[1:])
            elif (before := len(stored)) < shape[0]:
                stored.resize(shape)
                stored[before:] = values[places[along[0]] >= before]


def _real(name: str, values: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """NetCDF has no complex numbers, and takes texts of any length."""
    if values.dtype.kind == "c":
        return {f"{name}_real": values.real, f"{name}_imag": values.imag}
    return {name: values.astype(h5py.string_dtype()) if values.dtype.kind == "U" else values}


def _missing(values: NDArray[Any]) -> float | str:
    return {"f": math.nan, "i": UNUSED}.get(values.dtype.kind, "")


def _created(file: Any, name: str, along: tuple[str, ...], values: NDArray[Any], part: xr.Dataset) -> Any:
    """It is empty, and can grow along every axis."""
    rest = [max(1, size) for size in values.shape[1:]]
    chunks = max(1, CHUNK_BYTES // (values.itemsize * math.prod(rest))), *rest
    layout = {"maxshape": (None,) * len(along), "chunks": chunks, "fillvalue": _missing(values), "track_order": True}
    stored = file.create_dataset(name, (0,) * len(along), values.dtype, **layout)
    if along == (name,):
        stored.make_scale(name)
        return stored
    for dimension, axis in zip(stored.dims, along, strict=True):
        dimension.attach_scale(file[axis])
    beside = [str(key) for key, own in part.coords.items() if key not in part.dims and set(own.dims) <= set(along)]
    if beside and name not in part.coords:
        stored.attrs["coordinates"] = " ".join(beside)
    return stored


def _scattered(values: NDArray[Any], places: list[NDArray[np.int64]], shape: tuple[int, ...]) -> NDArray[Any]:
    """The samples' values at their places on the file's other axes."""
    if all(np.array_equal(own, range(size)) for own, size in zip(places, shape, strict=True)):
        return values
    whole = np.full((len(values), *shape), _missing(values), values.dtype)
    whole[np.ix_(np.arange(len(values)), *places)] = values
    return whole
