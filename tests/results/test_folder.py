"""Results arrive whole or not at all, and no other file comes to harm."""

import errno
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from support.runs import contents, written

from plcdsl.core.errors import PlcError
from plcdsl.output.folder import check_folder, store

OLD = {"report.html": b"old", "a/transfer.csv": b"old a", "b/transfer.csv": b"old b"}
NEW = {"report.html": b"new", "a/transfer.csv": b"new a", "c/transfer.csv": b"new c"}


def put(folder, files, inputs=(), stored=()):
    return store(folder, [(name, [content]) for name, content in files.items()], {}, inputs, stored)


def results(folder):
    return {name: content for name, content in contents(folder).items() if name != "run.json"}


def test_a_run_replaces_its_own_files_and_leaves_all_others(tmp_path):
    put(tmp_path, OLD)
    written(tmp_path, "mine", "a/notes.txt")
    written(tmp_path, "mine", "plant.plc")
    assert put(tmp_path, NEW) == []
    assert results(tmp_path) == NEW | {"a/notes.txt": b"mine", "plant.plc": b"mine"}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "c", "plant.plc", "report.html", "run.json"]
    listed = json.loads((tmp_path / "run.json").read_text())["files"]
    assert listed == {name: hashlib.sha256(content).hexdigest() for name, content in NEW.items()}


def test_edits_to_results_are_kept(tmp_path):
    put(tmp_path, OLD)
    written(tmp_path, "edited a", "a/transfer.csv")
    written(tmp_path, "edited b", "b/transfer.csv")
    (note,) = put(tmp_path, NEW)
    assert "`transfer.kept-1.csv`" in note
    assert results(tmp_path) == NEW | {"a/transfer.kept-1.csv": b"edited a", "b/transfer.csv": b"edited b"}
    put(tmp_path, OLD)
    assert results(tmp_path) == OLD | {"a/transfer.kept-1.csv": b"edited a", "b/transfer.kept-1.csv": b"edited b"}


@pytest.mark.parametrize("name", ["report.html", "a/transfer.csv", "a", "a/transfer.csv/inner", "run.json"])
def test_a_file_in_the_way_is_refused(tmp_path, name):
    written(tmp_path, "{}", name)
    for attempt in (lambda: check_folder(tmp_path, NEW), lambda: put(tmp_path, NEW)):
        with pytest.raises(PlcError, match="--out"):
            attempt()
    assert contents(tmp_path) == {name: b"{}"}


def test_an_input_among_the_results_is_never_changed(tmp_path):
    put(tmp_path, OLD)
    with pytest.raises(PlcError, match="which this netlist reads"):
        put(tmp_path, NEW, inputs=[tmp_path / "b/../a/transfer.csv"])
    assert results(tmp_path) == OLD
    put(tmp_path, NEW, inputs=[tmp_path / "b/transfer.csv"], stored=[tmp_path / "a/transfer.csv"])
    assert results(tmp_path) == NEW | {"b/transfer.csv": b"old b", "a/transfer.kept-1.csv": b"old a"}


def test_odd_paths_in_the_record_lead_nowhere(tmp_path):
    out, mine = tmp_path / "out", written(tmp_path, "mine", "elsewhere/mine.txt")
    put(out, OLD)
    (out / "link").symlink_to(mine.parent)
    (out / "shortcut").symlink_to(mine)
    record = json.loads((out / "run.json").read_text())
    for name in ("../elsewhere/mine.txt", str(mine), "link/mine.txt", "shortcut", "", ".", "a", "x\0", "y" * 999):
        record["files"][name] = hashlib.sha256(b"mine").hexdigest()
    (out / "run.json").write_text(json.dumps(record))
    put(out, NEW)
    assert mine.read_text() == (out / "shortcut").read_text() == "mine"
    with pytest.raises(PlcError, match="in the way"):
        put(out, {"link/transfer.csv": b"new"})


def test_results_of_a_later_format_are_left_alone(tmp_path):
    written(tmp_path, '{"product": "plcdsl", "format_version": 99}', "run.json")
    with pytest.raises(PlcError, match="a later version"):
        put(tmp_path, NEW)


@pytest.mark.parametrize(
    ("fault", "seen"), [(OSError(errno.ENOSPC, "No space left on device"), PlcError), (KeyboardInterrupt(),) * 2]
)
def test_a_fault_at_any_point_leaves_the_earlier_results(tmp_path, monkeypatch, fault, seen):
    seen = seen if seen is PlcError else KeyboardInterrupt
    put(tmp_path, OLD)
    before, replace = contents(tmp_path), os.replace

    def cut_short():
        yield b"half"
        raise fault

    with pytest.raises(seen):
        store(tmp_path, [("report.html", [b"new"]), ("a/transfer.csv", cut_short())], {}, ())
    assert contents(tmp_path) == before
    for failing in range(8):
        moves = count()

        def move(*paths, moves=moves, failing=failing):
            if next(moves) == failing:
                raise fault
            replace(*paths)

        monkeypatch.setattr(os, "replace", move)
        with pytest.raises(seen):
            put(tmp_path, NEW)
        assert contents(tmp_path) == before
        assert not (tmp_path / "c").exists()


@pytest.mark.parametrize("moves", [0, 3, 6])
def test_the_next_run_restores_what_a_killed_one_had_moved(tmp_path, moves):
    put(tmp_path, OLD)
    before = contents(tmp_path)
    script = f"""
import itertools, os, pathlib
from plcdsl.output.folder import store
replace, moves = os.replace, itertools.count()
os.replace = lambda *paths: os._exit(9) if next(moves) == {moves} else replace(*paths)
store(pathlib.Path({str(tmp_path)!r}), [(name, [content]) for name, content in {NEW!r}.items()], {{}}, ())
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    check_folder(tmp_path, NEW)
    assert contents(tmp_path) == before


def test_runs_at_the_same_time_take_turns(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda files: put(tmp_path, files), [OLD, NEW] * 20))
    assert results(tmp_path) in (OLD, NEW)


def test_a_folder_that_cannot_be_made_is_refused(tmp_path):
    with pytest.raises(PlcError, match="is a file"):
        check_folder(written(tmp_path, "") / "out", NEW)


def test_a_result_that_windows_holds_open_is_named_before_the_run(tmp_path, monkeypatch):
    def refused(source, target):
        error = PermissionError(errno.EACCES, "being used by another process", str(source))
        error.winerror = 32
        raise error

    put(tmp_path, {"a/transfer.csv": b"old"})
    monkeypatch.setattr(os, "rename", refused)
    with pytest.raises(PlcError, match=r"transfer\.csv` is open in another program"):
        check_folder(tmp_path, [])
