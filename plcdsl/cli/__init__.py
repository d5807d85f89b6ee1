"""The command. Each subcommand imports what it needs when it runs, so that `--help` comes at once."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from pkgutil import resolve_name

from plcdsl.cli.arguments import parser
from plcdsl.cli.status import Status, complain
from plcdsl.core.errors import PlcError


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:  # Run as a program, where garbage collection over the imports slows a short run.
        gc.set_threshold(200_000, 10, 10)
        atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # names may be in a script that the terminal lacks
    options = parser().parse_args(arguments)
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        status: int = resolve_name(options.function)(options)
        sys.stdout.flush()
        return status
    except PlcError as error:
        return complain(error)
    except KeyboardInterrupt:
        print(
            "Interrupted. Earlier results are as they were, and the next run takes up the finished steps.",
            file=sys.stderr,
        )
        return Status.INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would complain as it exits
        return Status.CUT_OFF
    finally:
        signal.signal(signal.SIGTERM, before)
