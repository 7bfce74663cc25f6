"""Long lists on several cores, and how a command ends when it is cut short."""

import json
import os
import signal
import time

import pytest

from ctdb import demo
from ctdb.matching import batch
from ctdb.parallel import map_in_order

NOTES = [demo.note_path(name).read_text() for name in demo.NOTES]
TRIAL = "NCT99000003"


def patient_list(folder, count):
    path = folder / "list.jsonl"
    path.write_text("".join(json.dumps({"_id": f"p{n}", "text": NOTES[n % 4]}) + "\n" for n in range(count)))
    return path


def test_workers_give_the_output_of_one_process(loaded, tmp_path):
    path = patient_list(tmp_path, 18)
    with path.open("a") as file:
        file.write('not json\n{"_id": "last", "text": "Asthma."}\n')
    alone, shared = (loaded("match", path, "--format", "json", "--workers", count, status=1) for count in (1, 2))
    assert [json.loads(line)["patient"] for line in shared.stdout.splitlines()] == [
        *(f"p{n}" for n in range(18)),
        "last",
    ]
    assert (shared.stdout, shared.stderr) == (alone.stdout, alone.stderr)


@pytest.mark.parametrize(
    ("count", "options", "started"), [(1, [], []), (1, ["--workers", 2], []), (5, [], []), (48, [], [3])]
)
def test_workers_start_only_for_a_long_list(loaded, tmp_path, monkeypatch, count, options, started):
    asked = []

    def record(_work, _chunks, workers, ahead):
        asked.append(workers)
        yield []

    monkeypatch.setattr(batch, "map_in_order", record)
    monkeypatch.setattr(batch, "usable_cores", lambda: 3)
    loaded("match", patient_list(tmp_path, count), "--format", "trec", *options)
    assert asked == started


def test_the_input_is_read_only_a_little_ahead():
    items = iter(range(-1000, 0))
    results = map_in_order(abs, items, workers=1, ahead=3)
    assert [next(results), next(results)] == [1000, 999]
    results.close()
    assert next(items) < -990


def group_has_ended(process):
    deadline = time.monotonic() + 10
    while time.monotonic() < deadline:
        try:
            os.killpg(process.pid, 0)
        except ProcessLookupError:
            return True
        time.sleep(0.05)
    return False


@pytest.mark.parametrize("moment", ["as workers start", "in the middle"])
def test_ctrl_c_ends_with_one_word(loaded, tmp_path, moment):
    with loaded.spawn("match", patient_list(tmp_path, 2000), "--workers", 2, start_new_session=True) as process:
        assert "Trial data as of" in process.stderr.readline()
        time.sleep(0.2) if moment == "as workers start" else process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)
        _, errors = process.communicate(timeout=60)
    assert (process.returncode, errors.strip()) == (1, "Aborted!")
    assert group_has_ended(process)


@pytest.mark.parametrize("command", [("check", TRIAL), ("screen", TRIAL, "--workers", 1)])
def test_ctrl_c_ends_the_work_of_one_process_too(loaded, tmp_path, command):
    path = patient_list(tmp_path, 2000)
    path.write_text('{"_id": "first", "text": ""}\n' + path.read_text())
    with loaded.spawn(*command, path) as process:
        assert process.stderr.readline().startswith("Error:")
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=60)
    assert (process.returncode, errors.strip()) == (1, "Aborted!")


@pytest.mark.parametrize(
    ("command", "count"),
    [
        (("match", "--format", "json", "--workers", 2), 2000),
        (("screen", TRIAL, "--format", "csv"), 1),
        (("check", TRIAL), 1),
    ],
)
def test_a_closed_pipe_ends_quietly(loaded, tmp_path, command, count):
    with loaded.spawn(*command, patient_list(tmp_path, count)) as process:
        process.stdout.close()
        assert process.stderr.read() == ""
