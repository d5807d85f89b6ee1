"""The cache of finished steps: a hidden folder among the results, which git ignores."""

import hashlib
import io
import os
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

SHELF = ".plcdsl-steps"
_WHOLE, _PARTIAL = ".npz", ".partial"
_DIGEST_BYTES = hashlib.sha256().digest_size


class Shelf:
    """A file for each step, which arrives whole or not at all. Nothing is lost if any of them is deleted."""

    def __init__(self, directory: Path) -> None:
        self._folder = directory / SHELF

    def steps(self) -> list[str]:
        return sorted(path.stem for path in self._files(_WHOLE))

    def reading(self, step: str) -> BinaryIO:
        """Each file ends in the digest of the rest. A damaged one raises an `OSError` before anything parses it."""
        with self._path(step + _WHOLE).open("rb") as stream:
            content = stream.read(max(0, os.fstat(stream.fileno()).st_size - _DIGEST_BYTES))
            if hashlib.sha256(content).digest() != stream.read():
                raise OSError(f"what was kept of `{step}` is damaged")
        return io.BytesIO(content)

    @contextmanager
    def writing(self, step: str) -> Iterator[BinaryIO]:
        partial = self._path(uuid.uuid4().hex + _PARTIAL)
        self._folder.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError), (self._folder / ".gitignore").open("xb") as ignore:
            ignore.write(b"*\n")
        try:
            with partial.open("x+b") as stream:
                yield stream
                stream.seek(0)
                stream.write(hashlib.file_digest(stream, "sha256").digest())
            os.replace(partial, self._folder / (step + _WHOLE))
        finally:
            partial.unlink(missing_ok=True)

    def clear_all_but(self, steps: Collection[str]) -> None:
        stale = [path for path in self._files(_WHOLE) if path.stem not in steps]
        for path in [*stale, *self._files(_PARTIAL)]:
            with suppress(OSError):
                path.unlink()

    def _files(self, suffix: str) -> list[Path]:
        return [] if self._folder.is_symlink() else list(self._folder.glob(f"*{suffix}"))

    def _path(self, name: str) -> Path:
        if self._folder.is_symlink():  # a run makes no links, so what lies behind one is never its own
            raise NotADirectoryError(self._folder)
        return self._folder / name
