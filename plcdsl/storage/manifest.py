"""`run.json`: what a run read and what it wrote, each file with its SHA-256."""

import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from plcdsl.core.errors import refuse

MANIFEST = "run.json"
ATTRIBUTES = ".gitattributes"
FORMAT_VERSION = 3
SNIFFED_BYTES = 8000


def sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def holds(path: Path, digest: str | None) -> bool:
    """Whether the file is the one with this digest, even if a checkout has turned its line endings into CR LF."""
    return sha256(path) == digest or _with_plain_line_endings(path) == digest


def input_digest(path: Path) -> str:
    """That of a text with LF line endings, so that it is the same in every checkout. Like git, it goes by NUL bytes."""
    with path.open("rb") as stream:
        return sha256(path) if b"\0" in stream.read(SNIFFED_BYTES) else _with_plain_line_endings(path)


def same_but_for_line_endings(one: Path, other: Path) -> bool:
    return sha256(one) == sha256(other) or _with_plain_line_endings(one) == _with_plain_line_endings(other)


def _with_plain_line_endings(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as stream:
        for line in stream:
            digest.update(line.replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def json_bytes(content: Mapping[str, Any]) -> bytes:
    return (json.dumps(_plain(content), indent=2, ensure_ascii=False) + "\n").encode(errors="backslashreplace")


def _plain(value: Any) -> Any:
    """JSON has no NaN and no infinity, so they become null."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    if isinstance(value, float):
        return float(f"{value:.10g}") if math.isfinite(value) else None
    return value


def manifest_bytes(facts: Mapping[str, Any], files: Mapping[str, str], earlier: Mapping[str, str]) -> bytes:
    """`earlier` are the files of earlier runs that stay, because they were edited or this run read them."""
    head = {"product": "plcdsl", "format_version": FORMAT_VERSION}
    return json_bytes({**head, **facts, "files": files, **({"earlier": earlier} if earlier else {})})


def listed_files(path: Path, keys: Sequence[str] = ("earlier", "files")) -> dict[str, str]:
    """The files that earlier runs wrote, if any. Entries that could lead out of the folder do not count."""
    if not path.exists():
        return {}
    try:
        manifest = json.loads(path.read_bytes())
        ours, later = manifest["product"] == "plcdsl", manifest["format_version"] > FORMAT_VERSION
        if ours and later:
            raise refuse(f"a later version of plcdsl wrote `{path}`", hint="upgrade, or choose a folder with `--out`")
        if ours:
            entries = (entry for key in keys for entry in manifest.get(key, {}).items())
            return {name: digest for name, digest in entries if is_result_name(name)}
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
        pass
    hint = "move it and the results beside it away, or choose another folder with `--out`"
    raise refuse(f"`{path}` is not a record that plcdsl wrote, or it is damaged", hint=hint)


def is_result_name(name: str) -> bool:
    """A file in the results' folder, or in a folder directly under it."""
    parts = name.split("/")
    plain = all(part and not part.startswith(".") for part in parts) and not any(mark in name for mark in "\\:\0")
    return name == ATTRIBUTES or (plain and len(parts) <= 2 and name != MANIFEST)
