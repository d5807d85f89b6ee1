"""What format version 1 kept beside a posterior and not in it: the fit's verdict, and the channels of its data."""

import csv
import json
from pathlib import Path

from plcdsl.storage.posterior import version_of
from plcdsl.storage.reading import readable

SUMMARY, READINGS = "summary.json", "fit.csv"
VERDICT_OF_FITS = {True: "fits", False: "misfit", None: None}  # its summaries have `fits` alone


def with_companions(posterior: Path) -> list[Path]:
    """All the files that `stored` reads."""
    beside = [path for name in (SUMMARY, READINGS) if (path := posterior.with_name(name)).is_file()]
    return [posterior, *beside] if beside and version_of(posterior) == 1 else [posterior]


def verdict_beside(posterior: Path) -> str | None:
    if not (path := posterior.with_name(SUMMARY)).is_file():
        return None
    with readable(path):
        return VERDICT_OF_FITS[json.loads(path.read_bytes())["fits"]]


def channels_beside(posterior: Path) -> list[tuple[str, str | None]] | None:
    if not (path := posterior.with_name(READINGS)).is_file():
        return None
    with readable(path), path.open(encoding="utf-8-sig", newline="") as stream:
        return list(dict.fromkeys((row["transmitter"], row["receiver"] or None) for row in csv.DictReader(stream)))
