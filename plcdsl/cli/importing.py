"""`plcdsl import`."""

import sys
from argparse import Namespace

from plcdsl.cli.status import Status
from plcdsl.grids import imported


def import_grid(options: Namespace) -> Status:
    """As UTF-8 whatever the terminal has, since the text goes to a file and names may be in any script."""
    sys.stdout.buffer.write(imported(options.file, options.transformer).encode())
    return Status.DONE
