"""Puts a run's files in place: all of them or none, and never at the cost of a file that no run wrote.

Files are first written to `new` in a staging folder, with `run.json` last. Then those that they replace move to `old`,
and the new ones move in, again with `run.json` last. Until it has moved, the staging folder says how to undo it all.
"""

import os
import shutil
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from plcdsl.core.errors import PlcError, refuse
from plcdsl.storage.manifest import ATTRIBUTES, MANIFEST, holds, is_result_name, listed_files, manifest_bytes, sha256

STAGING = ".plcdsl-staging"
_SHARING_VIOLATION = 32  # Windows' number for the error of moving a file that is open
Files = Iterable[tuple[str, Iterable[bytes]]]  # each one's path in the folder, and its content


def check_folder(directory: Path, names: Iterable[str]) -> None:
    """Refuses a folder that could not take these files, before any time goes into making them."""
    with _reported(directory):
        existing = next(folder for folder in (directory, *directory.absolute().parents) if folder.exists())
        if not existing.is_dir():
            raise _unwritable(directory, f"`{existing}` is a file")
        if not os.access(existing, os.W_OK | os.X_OK):
            raise _unwritable(directory, "Permission denied")
        if directory.exists():
            with _locked(directory):
                _undo(directory)
                listed = listed_files(directory / MANIFEST)
                for name in names:
                    if _is_foreign(directory, name, listed):
                        raise _in_the_way(directory, name)
                for name in (name for name in listed if _is_plain_file(directory, name)):
                    os.rename(directory / name, directory / name)  # Windows refuses this for a file that is open


def store(
    directory: Path, files: Files, facts: Mapping[str, Any], inputs: Collection[Path], stored: Collection[Path] = ()
) -> list[str]:
    """Gives notes for the user. `inputs` stay as they are; of a `stored` posterior that is replaced, a copy stays."""
    with _reported(directory):
        directory.mkdir(parents=True, exist_ok=True)
        with _locked(directory):
            _undo(directory)
            try:
                written = {name: _stage(directory, name, content) for name, content in files}
                if ATTRIBUTES in written and _is_the_users(directory, ATTRIBUTES):
                    del written[ATTRIBUTES]
                fates = _fates(directory, written, _identities(inputs), _identities(stored))
                _write(directory / STAGING / "new" / MANIFEST, [manifest_bytes(facts, written, fates.staying)])
                copies = {name: _keep(directory / name).name for name in fates.copied}
                _swap(directory, fates.leaving, written)
            finally:
                _undo(directory)
    return [f"`{name}` had been edited or was read, so a copy stays as `{copy}`." for name, copy in copies.items()]


def _stage(directory: Path, name: str, content: Iterable[bytes]) -> str:
    assert is_result_name(name)
    _write(path := directory / STAGING / "new" / name, content)
    return sha256(path)


def _write(path: Path, content: Iterable[bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as stream:
        stream.writelines(content)


class _Fates(NamedTuple):
    """Of the files that are there."""

    leaving: list[str]  # replaced or stale
    copied: list[str]  # replaced, but worth a copy
    staying: dict[str, str]  # stale, but edited or read


def _fates(directory: Path, written: Mapping[str, str], inputs: set[Path], stored: set[Path]) -> _Fates:
    listed, fates = listed_files(directory / MANIFEST), _Fates([], [], {})
    for name in listed | dict(written):
        path = directory / name
        present = _is_plain_file(directory, name)
        changes = name in written and not (present and holds(path, written[name]))
        if changes and _is_foreign(directory, name, listed):
            raise _in_the_way(directory, name)
        if not present:
            continue
        if changes and path.resolve() in inputs:
            hint = "copy it to a place outside the results, and name the copy in the netlist"
            raise refuse(f"the results would replace `{path}`, which this netlist reads", hint=hint)
        dispensable = holds(path, listed.get(name)) and path.resolve() not in inputs | stored
        if name in written or dispensable:
            fates.leaving.append(name)
        else:
            fates.staying[name] = listed[name]
        if changes and not dispensable:
            fates.copied.append(name)
    return fates


def _swap(directory: Path, leaving: list[str], written: Iterable[str]) -> None:
    new, old = directory / STAGING / "new", directory / STAGING / "old"
    old.mkdir()
    for name in [MANIFEST, *leaving] if (directory / MANIFEST).exists() else leaving:
        _move(directory / name, old / name)
    for name in [*written, MANIFEST]:
        _move(new / name, directory / name)
    _remove_empty(directory, leaving)


def _undo(directory: Path) -> None:
    """Takes back a swap that did not finish, even that of a run that was killed, and removes the staging folder."""
    staging = directory / STAGING
    new, old = staging / "new", staging / "old"
    if staging.is_symlink():
        raise _in_the_way(directory, STAGING)
    if old.exists() and (new / MANIFEST).exists():
        written = listed_files(new / MANIFEST, ["files"])
        for name, digest in written.items():
            if not (new / name).exists() and _is_plain_file(directory, name) and sha256(directory / name) == digest:
                _move(directory / name, new / name)
        for path in [path for path in old.rglob("*") if path.is_file()]:
            if not os.path.lexists(home := directory / path.relative_to(old)):
                _move(path, home)
        _remove_empty(directory, written)
    if staging.exists():
        (new / MANIFEST).unlink(missing_ok=True)
        shutil.rmtree(staging)


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(exist_ok=True)
    os.replace(source, target)


def _keep(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}.kept-{number}") for number in count(1))
    return Path(shutil.copy2(path, next(name for name in names if not os.path.lexists(name))))


def _remove_empty(directory: Path, names: Iterable[str]) -> None:
    for folder in {(directory / name).parent for name in names} - {directory}:
        with suppress(OSError):
            folder.rmdir()


def _is_plain_file(directory: Path, name: str) -> bool:
    """A run makes no links, so what lies behind one is never its own."""
    path = directory / name
    return os.path.isfile(path) and path.resolve() == directory.resolve() / name


def _is_foreign(directory: Path, name: str, listed: Collection[str]) -> bool:
    """Whether something that no run wrote stands where this file, or its folder, belongs."""
    path = directory / name
    if (
        path.parent != directory
        and os.path.lexists(path.parent)
        and (path.parent.is_symlink() or path.parent.is_file())
    ):
        return True
    return os.path.lexists(path) and not (name in listed and _is_plain_file(directory, name))


def _is_the_users(directory: Path, name: str) -> bool:
    """Whether they wrote this file, or have edited it."""
    listed = listed_files(directory / MANIFEST)
    edited = _is_plain_file(directory, name) and not holds(directory / name, listed.get(name))
    return edited or _is_foreign(directory, name, listed)


def _identities(paths: Iterable[Path]) -> set[Path]:
    return {path.resolve() for path in paths}


@contextmanager
def _locked(directory: Path) -> Iterator[None]:
    """Runs take turns. The lock ends with its process, and leaves no file behind."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    handle = os.open(directory, os.O_RDONLY)
    try:
        with suppress(OSError):  # network file systems may have no such lock
            fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)


@contextmanager
def _reported(directory: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if getattr(error, "winerror", None) == _SHARING_VIOLATION:
            hint = "close it and run again; earlier results are as they were, and finished steps are kept"
            raise refuse(f"`{error.filename}` is open in another program", hint=hint) from None
        raise _unwritable(directory, error.strerror or str(error)) from None


def _unwritable(directory: Path, reason: str) -> PlcError:
    hint = "earlier results are as they were; `--out` chooses another folder"
    return refuse(f"cannot write the results to `{directory}`: {reason}", hint=hint)


def _in_the_way(directory: Path, name: str) -> PlcError:
    path = directory / name if os.path.lexists(directory / name) else (directory / name).parent
    hint = "move it away, or choose another folder with `--out`"
    return refuse(f"`{path}` is in the way of the results, and no run of plcdsl wrote it", hint=hint)
