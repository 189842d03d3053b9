"""What a release stored must open, whole, in every later release. Never make these files again."""

import contextlib
import gzip
import json
import pathlib
import shutil
import subprocess

import harness
import postgres
import pytest

FIXTURE = pathlib.Path(__file__).parent / "format1"
FORMAT_3 = FIXTURE.with_name("format3")
# Each model was trained on synthetic rows, and has NAME.rows to score and the answers in NAME.expected.
MODELS = ["loans", "reviews", "vectors"]
# Its cells are those that later formats read another way. Only PostgreSQL's dump and the exported file have it.
SPELLINGS = "spellings"


def assert_scores_as_then(server, name, fixture=FIXTURE, tolerance=1e-5):
    expected = [json.loads(line) for line in (fixture / f"{name}.expected").read_text().splitlines()]
    for now, then in zip(
        server.predict(name, fixture / f"{name}.rows", "--explain", "--back-test"), expected, strict=True
    ):
        assert now["label"] == then["label"]
        assert now["probabilities"] == pytest.approx(then["probabilities"], abs=tolerance)
        assert now["explanation"]["contributions"] == pytest.approx(
            then["explanation"]["contributions"], abs=10 * tolerance
        )
        assert now.get("points", 0) == pytest.approx(then.get("points", 0), abs=0.01)


@contextlib.contextmanager
def opened(fixture, database, tmp_path):
    """A server on a copy of the fixture's database."""
    if database == "sqlite":
        (tmp_path / "data").mkdir()
        shutil.copyfile(fixture / "scorenet.db", tmp_path / "data/scorenet.db")
        with harness.Server(tmp_path) as server:
            yield server
        return
    with postgres.running() as url:
        dump = gzip.decompress((fixture / "postgresql.sql.gz").read_bytes())
        subprocess.run([postgres.program("psql"), "-qv", "ON_ERROR_STOP=1", url], input=dump, check=True)
        with harness.Server(tmp_path, "--database", url) as server:
            yield server


def assert_opens_whole(server, names, tmp_path):
    assert server.json("list")["models"][0] == {"name": "loans", "versions": 2, "aliases": {"live": 2, "first": 1}}
    assert server.json("show", "loans")["settings"]["decreasing"] == ["income"]
    for name in names:
        assert_scores_as_then(server, name)
    assert server.json("update", "loans", FIXTURE / "loans.rows")["live"]
    assert server.json("train", "loans", harness.sample(tmp_path / "new.csv", "loans", 3000))["live"]
    assert server.json("show", "loans")["settings"]["decreasing"] == ["income"]
    server.run("promote", "loans@2", "--force")
    server.restart()
    for name in names:
        assert_scores_as_then(server, name)


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_format_1_opens_whole(tmp_path, database):
    with opened(FIXTURE, database, tmp_path) as server:
        assert_opens_whole(server, MODELS if database == "sqlite" else [*MODELS, SPELLINGS], tmp_path)


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_format_3_opens_whole(tmp_path, database):
    with opened(FORMAT_3, database, tmp_path) as server:
        assert server.json("history", "table") == json.loads((FORMAT_3 / "history.expected").read_text())
        decisions = (FORMAT_3 / "decisions.expected").read_text().splitlines()
        assert server.decisions("table") == list(map(json.loads, decisions))
        assert server.json("split", "table") == {
            "records": True,
            "id_field": "id",
            "keep_days": 0,
            "challenger": 1,
            "share": 0,
        }
        for _ in ("stored", "exported"):
            # "table" has trees. "texts" has an encoder of random weights, whose int8 products round by the CPU.
            for name, tolerance in [("table", 1e-5), ("texts", 1e-2)]:
                assert_scores_as_then(server, name, FORMAT_3, tolerance)
                server.run("import", name, FORMAT_3 / f"{name}.scorenet")


@pytest.mark.parametrize("name", [*MODELS, SPELLINGS])
def test_an_exported_model_imports_and_keeps_its_scores_when_exported_again(server, tmp_path, name):
    server.run("import", name, FIXTURE / f"{name}.scorenet")
    assert_scores_as_then(server, name)
    server.run("export", name, "-o", tmp_path / "again")
    server.run("import", name, tmp_path / "again")
    assert_scores_as_then(server, name)


def test_an_old_model_keeps_its_leak_warning_and_guards_its_place(server):
    server.run("import", SPELLINGS, FIXTURE / "spellings.scorenet")
    info = server.json("update", SPELLINGS, FIXTURE / "spellings.rows")["info"]
    assert any('"recovered" alone gives the label away' in warning for warning in info["warnings"])
    server.run("import", "loans", FIXTURE / "loans.scorenet")
    assert (
        "far fewer rows" in server.attempt("train", "loans", harness.sample(server.folder / "few", "loans", 39)).stderr
    )


def test_a_later_export_is_refused_by_name(server, tmp_path):
    file = bytearray((FIXTURE / "loans.scorenet").read_bytes())
    file[8] = 99
    (tmp_path / "later").write_bytes(file)
    assert "has format 99" in server.attempt("import", "m", tmp_path / "later").stderr
