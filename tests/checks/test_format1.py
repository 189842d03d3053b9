"""What format 1 stored must open, whole, in every later release. Never make these files again."""

import gzip
import json
import pathlib
import shutil
import subprocess

import harness
import postgres
import pytest

FIXTURE = pathlib.Path(__file__).parent / "format1"
# Each model was trained on synthetic rows, and has NAME.rows to score and the answers in NAME.expected.
MODELS = ["loans", "reviews", "vectors"]
# Its cells are those that later formats read another way. Only PostgreSQL's dump and the exported file have it.
SPELLINGS = "spellings"


def assert_scores_as_then(server, name):
    expected = [json.loads(line) for line in (FIXTURE / f"{name}.expected").read_text().splitlines()]
    for now, then in zip(server.predict(name, FIXTURE / f"{name}.rows", "--explain"), expected, strict=True):
        assert now["label"] == then["label"]
        assert now["probabilities"] == pytest.approx(then["probabilities"], abs=1e-5)
        assert now["explanation"]["contributions"] == pytest.approx(then["explanation"]["contributions"], abs=1e-4)
        assert now.get("points", 0) == pytest.approx(then.get("points", 0), abs=0.01)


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


def test_the_sqlite_database_opens_whole(tmp_path):
    (tmp_path / "data").mkdir()
    shutil.copyfile(FIXTURE / "scorenet.db", tmp_path / "data/scorenet.db")
    with harness.Server(tmp_path) as server:
        assert_opens_whole(server, MODELS, tmp_path)


def test_the_postgresql_database_opens_whole(tmp_path):
    with postgres.running() as url:
        dump = gzip.decompress((FIXTURE / "postgresql.sql.gz").read_bytes())
        subprocess.run([postgres.program("psql"), "-qv", "ON_ERROR_STOP=1", url], input=dump, check=True)
        with harness.Server(tmp_path, "--database", url) as server:
            assert_opens_whole(server, [*MODELS, SPELLINGS], tmp_path)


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
