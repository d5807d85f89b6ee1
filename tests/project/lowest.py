"""`make lowest`: runs the tests that reach each dependency, with all of them at the lower bounds of pyproject.toml.

They go into an environment that lies in front of the present one, so the tools and torch, which is large, are shared.
Further requirements may be given as arguments, such as `torch==2.3`. The extra `grid` is then tested in an environment
of its own, since pandapower asks for a pandas that is neither the lowest nor the newest.
"""

import os
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
LAST_PYTHON = 3, 12  # for which all the lowest versions have builds
TESTS = (
    "tests/api/test_interface.py",  # the solver and the language; xarray, h5netcdf, pandas and Plotly
    "tests/api/test_many.py::test_a_cluster_reuses_the_steps_that_were_finished_here",  # Dask
    "tests/cli/test_command.py::test_progress_shows_on_a_terminal_and_names_stay_text",  # Rich
    "tests/lsp/test_server.py",  # pygls
    "tests/measurements/test_encodings.py",  # Beautiful Soup
    "tests/measurements/test_workbooks.py",  # openpyxl
    "tests/steps/test_sensitivity_step.py",  # Pyro
    "tests/steps/test_stored.py",  # h5py
    "tests/steps/test_verdicts.py::test_a_network_without_unknowns_is_judged_too",  # SciPy, on empty matrices
)


def pins():
    requirements = PROJECT["dependencies"] + PROJECT["optional-dependencies"]["cluster"]
    return [each.replace(">=", "==") for each in requirements if ">=" in each and not each.startswith("torch")]


def main():
    status = 0
    if sys.version_info[:2] > LAST_PYTHON:
        print("Skipped: the lowest versions have no builds for this Python.")
    else:
        status = tested("lowest", [*pins(), *sys.argv[1:]], TESTS)
    return tested("grid", PROJECT["optional-dependencies"]["grid"], ["tests/grids/test_pandapower.py"]) or status


def tested(name, requirements, tests):
    folder = Path(sys.prefix, name)
    venv.create(folder, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
    Path(paths["purelib"], "behind.pth").write_text(
        f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})\n"
    )
    python = Path(paths["scripts"], "python")
    subprocess.run(
        [python, "-m", "pip", "install", "--quiet", "--no-compile", "--no-warn-conflicts", *requirements],
        check=True,
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "kernels")}
    return subprocess.run([python, "-m", "pytest", *tests], cwd=ROOT, env=environment).returncode


if __name__ == "__main__":
    sys.exit(main())
