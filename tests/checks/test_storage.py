"""Backups, restores, pruning and a full disk."""

import csv
import gzip
import os
import pty
import shutil
import subprocess

import harness
import pytest
from postgres import Postgres
from synthetic import points, read, write


def restore(folder, backup, *flags):
    command = [harness.BIN / "scorenet-server", "--data-dir", folder / "data", "--restore", backup, *flags]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_backup_moves_everything_between_the_two_databases(server, loans, tmp_path):
    def contents(holder):
        scores = [holder.predict(name, loans) for name in ("m", "m@staging", "m@2")]
        return holder.json("list", "m"), scores

    server.run("train", "m", loans, "--label", "status", "--positive", "bad")
    server.run("update", "m", write(tmp_path / "few.csv", read(loans)[:10]))
    server.run("threshold", "m", "--threshold", "0.2")
    server.run("promote", "m@1", "--alias", "staging")
    expected = contents(server)
    first, second = tmp_path / "first", tmp_path / "second"
    server.run("backup", "-o", first)
    assert first.stat().st_mode & 0o777 == 0o600

    with Postgres() as database:
        assert restore(tmp_path / "unused", first, "--database", database.url).returncode == 0
        with harness.Server(tmp_path / "replica", "--database", database.url) as replica:
            assert replica.json("drift", "m")["rows"] == "1500"
            assert contents(replica) == expected
            replica.run("backup", "-o", second)
    assert restore(tmp_path / "again", second).returncode == 0
    with harness.Server(tmp_path / "again") as again:
        assert contents(again) == expected
        assert again.json("threshold", "m", "--remove")["version"] == 4


def test_a_restore_never_harms_what_is_there(server, loans, tmp_path):
    server.run("train", "m", loans, "--label", "status")
    server.run("backup", "-o", tmp_path / "backup")
    server.run("train", "m", loans)
    assert "another server is using it" in restore(server.folder, tmp_path / "backup").stderr
    server.__exit__()
    assert "there are models here already" in restore(server.folder, tmp_path / "backup").stderr
    assert server.__enter__().json("show", "m")["version"] == 2

    (tmp_path / "cut").write_bytes((tmp_path / "backup").read_bytes()[:-5000])
    for bad in (tmp_path / "cut", loans):
        assert "not a Scorenet backup, or is damaged" in restore(tmp_path / "empty", bad).stderr


def test_small_updates_take_little_space_and_pruning_keeps_the_aliased(server, data, tmp_path):
    def folder_bytes():
        return sum(path.stat().st_size for path in (server.folder / "data").iterdir())

    server.run("train", "m", data / "sentence_polarity/train.csv.gz", "--label", "label")
    server.run("promote", "m@1", "--alias", "first")
    server.run("export", "m", "-o", tmp_path / "model")
    rows = list(
        csv.DictReader(gzip.decompress((data / "sentence_polarity/test.csv.gz").read_bytes()).decode().split("\n"))
    )
    for i in range(60):
        server.run("update", "m", write(tmp_path / "ten.csv", rows[10 * i : 10 * i + 10]), "--promote", "always")
    expected = server.predict("m", tmp_path / "ten.csv")
    assert server.stop() == 0
    assert folder_bytes() < 60 * (tmp_path / "model").stat().st_size / 10
    server.__enter__()
    assert server.json("prune", "m", "--keep", "2")["deleted"] == list(range(2, 60))
    server.restart()
    assert server.predict("m", tmp_path / "ten.csv") == expected
    assert [version["version"] for version in server.json("list", "m")["versions"]] == [61, 60, 1]


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=80m", "tmpfs", disk]).returncode:
        pytest.skip("mounting a small disk needs root")
    yield disk
    subprocess.run(["umount", disk], check=True)


def test_a_delete_frees_a_full_disk_and_overwrites_what_it_deletes(small_disk, tmp_path):
    rows = write(tmp_path / "rows.csv", [{"secret_field": row["a"], **row} for row in points(100, 1)])
    large = ["--label", "status", "--hidden", "2400,2400", "--epochs", "1"]
    with harness.Server(small_disk) as server:
        server.run("train", "large", rows, *large)
        server.run("train", "kept", write(tmp_path / "other.csv", points(100, 2)), "--label", "status")
        subprocess.run(["dd", "if=/dev/zero", f"of={small_disk}/filler", "bs=4k"], capture_output=True)
        assert shutil.disk_usage(small_disk).free == 0
        assert "RESOURCE_EXHAUSTED" in server.attempt("train", "more", rows, "--label", "status").stderr
        server.run("delete", "large")
        assert shutil.disk_usage(small_disk).free > 20e6
        assert not any(b"secret_field" in path.read_bytes() for path in (small_disk / "data").iterdir())
        server.run("train", "more", rows, "--label", "status")


def test_a_disk_that_decisions_have_filled_can_be_freed(small_disk, tmp_path):
    loans = harness.sample(tmp_path / "loans.csv", "loans", 5000)
    with harness.Server(small_disk) as server:
        server.run("train", "m", loans, "--label", "status")
        server.run("record", "m", "--id", "loan_id")
        refused = next(done for _ in range(100) if (done := server.attempt("predict", "m", loans)).returncode)
        assert "MB free" in refused.stderr + server.log()
        server.run("forget", "m", "--id", "L0000001")
        assert server.decisions("m", "--id", "L0000001") == []
        server.run("delete", "m", "--force")
        server.run("train", "m", loans, "--label", "status")


def on_terminal(command, typed=""):
    """The exit code, and all that the terminal showed."""
    ours, theirs = pty.openpty()
    os.write(ours, typed.encode())
    code = subprocess.run(command, stdin=theirs, stdout=theirs, stderr=theirs).returncode
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    return code, shown


def test_deleting_a_live_model_asks_first_on_a_terminal(server, loans):
    server.run("train", "m", loans, "--label", "status")
    code, shown = on_terminal(server.command("delete", "m"), "\n")
    assert (code, len(server.json("list")["models"])) == (1, 1)
    assert "has a live version" in shown
    assert on_terminal(server.command("delete", "m"), "y\n")[0] == 0
    assert server.json("list")["models"] == []


def test_a_terminal_shows_control_characters_as_text(model):
    model.train(points(200, 1))
    asked = model.file([{**points(1, 2)[0], "id": "\x1b[2J\x9b31m\u202eend"}])
    for flags in ([], ["--json"]):
        _, shown = on_terminal(model.server.command("predict", "m", asked, "--id", "id", *flags))
        assert "\\u001b[2J\\u009b31m\\u202eend" in shown
