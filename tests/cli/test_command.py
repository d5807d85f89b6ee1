import io
import json
import os
import signal
import subprocess
import sys

import pytest
from support.runs import FITTED, SIMULATED, SURVEY, WIRING, contents, summary, written

from plcdsl import generate
from plcdsl.cli import main


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_run_writes_beside_the_netlist_and_says_so(here, capsys):
    written(here, SIMULATED, "site/plant.plc")
    assert main(["run", "site/plant.plc", "--seed", "7"]) == 0
    assert "simulate nominal: The gain lies between" in capsys.readouterr().out
    record = json.loads((here / "site/plant.results/run.json").read_text())
    assert (record["format_version"], record["seed"], list(record["inputs"])) == (3, 7, ["plant.plc"])
    assert {*record["files"], "run.json"} == set(contents(here / "site/plant.results"))
    assert "report.html" in record["files"]


def test_declarations_alone_are_simulated_but_an_empty_file_replaces_nothing(here, capsys):
    written(here, WIRING)
    assert main(["run", "plant.plc"]) == 0
    assert "simulate nominal: The gain lies between" in capsys.readouterr().out
    before = contents(here / "plant.results")
    written(here, "# nothing\n")
    assert main(["run", "plant.plc"]) == 1
    assert "no network and no steps\n --> plant.plc:1:1" in capsys.readouterr().err
    assert contents(here / "plant.results") == before


def test_results_may_lie_among_the_inputs(here):
    written(here, SIMULATED)
    assert main(["run", "plant.plc", "--out", "."]) == 0
    written(here, WIRING + "simulate other\n")
    assert main(["run", "plant.plc", "--out", "."]) == 0
    assert sorted(os.listdir()) == [".gitattributes", ".plcdsl-steps", "other", "plant.plc", "report.html", "run.json"]


def test_a_fit_that_misses_its_data_says_so_and_exits_with_3(here, capsys):
    written(here, WIRING.replace("6 m +- 1 m", "15 m") + SURVEY, "true.plc")
    written(here, WIRING + 'measurement m : file("true.results/synthetic-data/survey.csv")\ncalibrate fit\n')
    assert main(["run", "true.plc", "plant.plc"]) == 3
    assert "calibrate fit: The fit DOES NOT explain its data." in capsys.readouterr().out
    assert summary(here / "plant.results/fit")["fits"] is False


def test_a_prediction_that_misses_says_so_but_is_no_failed_fit(here, capsys):
    written(here, "frequency_hz,magnitude_db\n1e6,-40\n2e6,-41\n3e6,-42\n", "low.csv")
    written(here, WIRING + 'measurement low : file("low.csv")\nlikelihood normal(0.1 dB)\npredict prior against low\n')
    assert main(["run", "plant.plc"]) == 0
    assert "The prediction DOES NOT explain the data." in capsys.readouterr().out


@pytest.mark.parametrize("command", ["run", "check", "explain", "fmt", "inspect"])
def test_a_missing_file_is_named(command, capsys):
    assert main([command, "absent.plc"]) == 1
    assert "absent.plc" in capsys.readouterr().err
    assert not os.listdir()


@pytest.mark.parametrize(
    "arguments",
    ["", "run", "run a.plc --jobs 0", "run a.plc --seed -1", "run a/p.plc b/p.plc --out o", "generate home --wide"],
)
def test_bad_usage_exits_with_2(arguments):
    with pytest.raises(SystemExit, match="2"):
        main(arguments.split())


def test_check_goes_through_all_files_and_writes_nothing(here, capsys):
    written(here, SIMULATED.replace("4 m", "4"), "bad.plc")
    written(here, FITTED, "good.plc")
    assert main(["check", "bad.plc", "good.plc"]) == 1
    shown = capsys.readouterr()
    assert ("bad.plc:5:" in shown.err, shown.out) == (True, "good.plc: no errors\n")
    assert len(os.listdir()) == 2


def test_fmt_rewrites_only_when_asked_and_keeps_line_endings_and_links(here):
    untidy = SIMULATED.replace(" = ", "=").replace("\n", "\r\n").encode()
    (here / "real.plc").write_bytes(untidy)
    (here / "plant.plc").symlink_to("real.plc")
    assert main(["fmt", "--check", "plant.plc"]) == 1
    assert (here / "real.plc").read_bytes() == untidy
    assert [main(["fmt", "plant.plc"]), main(["fmt", "--check", "plant.plc"])] == [0, 0]
    assert (here / "real.plc").read_bytes() == SIMULATED.replace("\n", "\r\n").encode()


def test_explain_shows_unknowns_priors_and_the_plan(here, capsys):
    assert main(["explain", str(written(here, FITTED))]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert "feed.length 10 m uniform(9 m, 11 m)" in lines
    assert "T -> X 1 x 1 A - J - B" in lines
    assert any(line.startswith("instructions on the tape") for line in lines)


def test_generate_and_inspect(here, capsys):
    assert main(["generate", "home", "--seed", "3", "--known-types"]) == 0
    assert capsys.readouterr().out == generate.home(3, unknown_types=False)
    written(here, "# MHz S DB R 50\n2 -9 0 -4 0 -4 0 -9 0\n5 -9 0 -6 0 -6 0 -9 0\n", "through.s2p")
    assert main(["inspect", "through.s2p", "--json", "--trace", "S21"]) == 0
    (trace,) = json.loads(capsys.readouterr().out)["traces"]
    assert [trace[key] for key in ("points", "start_hz", "stop_hz", "first_db")] == pytest.approx([2, 2e6, 5e6, -4])


def test_progress_shows_on_a_terminal_and_names_stay_text(here, monkeypatch, capsys):
    terminal = type("Terminal", (io.StringIO,), {"isatty": lambda self: True})()
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setenv("TERM", "xterm")
    assert main(["run", str(written(here, SIMULATED, "[bold]a\x1b[31m.plc"))]) == 0
    assert "writing the results" in terminal.getvalue()
    assert "[bold]a [31m.results" in capsys.readouterr().out


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_the_earlier_results(here, monkeypatch, request, stop):
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    main(["run", str(written(here, SIMULATED))])
    before = contents(here / "plant.results")
    monkeypatch.setattr("plcdsl.output.files.csv_chunks", lambda table: signal.raise_signal(stop))
    assert main(["run", "plant.plc", "--seed", "1"]) == 130
    assert contents(here / "plant.results") == before


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "numba", "lark", "rich"}),
        (
            ["run", "plant.plc"],
            {
                "torch",
                "pandas",
                "xarray",
                "h5py",
                "skrf",
                "scipy.stats",
                "scipy.optimize",
                "distributed",
                "pygls",
                "plotly",
            },
        ),
    ],
)
def test_the_command_imports_no_more_than_it_needs(here, arguments, unwanted):
    written(here, SIMULATED)
    command = [sys.executable, "-X", "importtime", "-m", "plcdsl", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert "argparse" in imported
    assert not imported & unwanted
