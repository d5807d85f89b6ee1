"""The subcommands that run no step."""

import json
import os
import shutil
import uuid
from argparse import Namespace
from collections.abc import Callable, Iterable
from pathlib import Path

from plcdsl.cli.generating import generator_keywords
from plcdsl.cli.status import Status, complain
from plcdsl.core.columns import aligned
from plcdsl.core.errors import PlcError, printable, refuse
from plcdsl.generate import GENERATORS


def check(options: Namespace) -> Status:
    from plcdsl.network.names.includes import read_source
    from plcdsl.network.parts import analyse_whole_or_part

    def one(path: Path) -> Status:
        analysis, includer = analyse_whole_or_part(read_source(path), path, editor=False)
        if analysis.diagnostics:
            raise PlcError(*analysis.diagnostics)
        for note in analysis.remarks:
            print(note, end="\n\n")
        print(printable(f"{path}: no errors" + (f", as a part of {os.path.normpath(includer)}" if includer else "")))
        return Status.DONE

    return _each(one, options.files)


def fmt(options: Namespace) -> Status:
    from plcdsl.network.names.includes import read_source
    from plcdsl.syntax.formatter import format_source

    def one(path: Path) -> Status:
        source = read_source(path)
        text = format_source(source)
        if text == source.text:
            return Status.DONE
        if not options.check:
            _rewrite(path, text)
        print(printable(f"{path}: {'would be formatted' if options.check else 'formatted'}"))
        return Status.BAD_INPUT if options.check else Status.DONE

    return _each(one, options.files)


def diff(options: Namespace) -> Status:
    from plcdsl.api.differences import differences

    for line in differences(options.old, options.new):
        print(printable(line))
    return Status.DONE


def generate(options: Namespace) -> Status:
    print(GENERATORS[options.kind](options.seed, **generator_keywords(options, options.kind)), end="")
    return Status.DONE


def inspect(options: Namespace) -> Status:
    from plcdsl.measurements.inspection import describe
    from plcdsl.measurements.traces import FORMATS, FREQUENCY_UNITS, LEVEL_UNITS

    hints = {"trace": options.trace}
    for name, words in (
        ("format", [*FORMATS, "codes", "bits"]),
        ("frequency_unit", FREQUENCY_UNITS),
        ("unit", LEVEL_UNITS),
    ):
        if given := getattr(options, name):
            hints[name] = next((word for word in words if word.casefold() == given.casefold()), None)
            if hints[name] is None:
                options.usage_error(f"--{name.replace('_', '-')} takes one of {', '.join(words)}")
    description = describe(options.file, **hints)
    if options.json:
        print(json.dumps(description, indent=2))
        return Status.DONE
    traces = description.pop("traces")
    headings = list(dict.fromkeys(heading for trace in traces for heading in trace))
    print(aligned([headings, *([_shown(trace.get(heading, "")) for heading in headings] for trace in traces)]))
    for fact, values in description.items():
        print(printable(f"{fact}: {', '.join(map(_shown, values))}"))
    return Status.DONE


def lsp(options: Namespace) -> Status:
    from plcdsl.lsp.server import serve

    return Status.DONE if serve() else Status.BAD_INPUT


def _each(one: Callable[[Path], Status], paths: Iterable[Path]) -> Status:
    """An error in one file does not stop the others."""
    statuses = []
    for path in paths:
        try:
            statuses.append(one(path))
        except PlcError as error:
            statuses.append(complain(error))
    return max(statuses)


def _rewrite(path: Path, text: str) -> None:
    """Replaces the file atomically, so that a full disk cannot truncate it.

    The new file is made beside the old one, since on Windows it takes the access list of its folder.
    """
    from plcdsl.core.encodings import encode_like

    target = path.resolve()
    try:
        with target.open("r+b") as old:
            data = encode_like(old.read(), text)
        (new := target.with_name(f".plcdsl-{uuid.uuid4().hex}")).touch(0o600, exist_ok=False)
        try:
            new.write_bytes(data)
            shutil.copymode(target, new)
            os.replace(new, target)
        finally:
            new.unlink(missing_ok=True)
    except OSError as error:
        raise refuse(f"cannot write `{path}`: {error.strerror}", hint="it is as it was") from None
    except UnicodeError:
        raise refuse(f"cannot format `{path}` in its code page", hint="it is as it was; save it as UTF-8") from None


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.10g}" if isinstance(value, float) else str(value)
