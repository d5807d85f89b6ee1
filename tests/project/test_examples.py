"""Every example, and every netlist in the manual, runs."""

import re
import shutil
from pathlib import Path

import pytest
from support.runs import contents

import plcdsl
from plcdsl.cli import main

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted(path for path in (ROOT / "examples").rglob("*.plc") if ".results" not in path.as_posix())
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCKS = {
    f"{page.name}-{number}": block
    for page in PAGES
    for number, block in enumerate(re.findall(r"^```plc\n(.*?)^```", page.read_text("utf-8"), re.M | re.S), 1)
}


@pytest.fixture
def examples(tmp_path):
    return shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("*.results"))


@pytest.mark.filterwarnings("ignore:.*does not explain its data")
@pytest.mark.parametrize("name", [path.relative_to(ROOT / "examples").as_posix() for path in EXAMPLES])
def test_an_example_runs_and_is_reused_whole(name, examples):
    """The papers' own methods need only run, so they get fewer frequencies. All other fits must explain their data."""
    allowed = [0]
    if name.startswith("papers/") and not re.search(r"^calibrate \w+$", (examples / name).read_text("utf-8"), re.M):
        allowed.append(3)
        for network in (examples / "papers" / "networks").glob("*.plc"):
            network.write_text(re.sub(r"points = \d+", "points = 40", network.read_text("utf-8")), "utf-8")
    assert main(["run", str(examples / name)]) in allowed
    before = contents(examples)
    again = plcdsl.run(examples / name)
    assert again.reused == tuple(again)
    assert contents(examples) == before


@pytest.mark.parametrize("name", BLOCKS)
def test_a_netlist_of_the_manual_runs(name, examples):
    """It lies among the examples, so it may name their data."""
    (examples / "from_the_manual.plc").write_text(BLOCKS[name], "utf-8")
    assert main(["run", str(examples / "from_the_manual.plc")]) == 0


def test_the_examples_and_the_library_are_formatted():
    assert main(["fmt", "--check", *map(str, [*EXAMPLES, *(ROOT / "plcdsl").rglob("*.plc")])]) == 0
