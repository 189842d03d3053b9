"""What format 1 stored must open, whole, in every later release. Never make these files again."""

import json
import pathlib
import shutil

import harness
import pytest

FIXTURE = pathlib.Path(__file__).parent / "format1"
# Each model was trained on synthetic rows, and has NAME.rows to score and the answers in NAME.expected.
MODELS = ["loans", "reviews", "vectors"]


def assert_scores_as_then(server, name):
    expected = [json.loads(line) for line in (FIXTURE / f"{name}.expected").read_text().splitlines()]
    for now, then in zip(server.predict(name, FIXTURE / f"{name}.rows", "--explain"), expected, strict=True):
        assert now["label"] == then["label"]
        assert now["probabilities"] == pytest.approx(then["probabilities"], abs=1e-5)
        assert now["explanation"]["contributions"] == pytest.approx(then["explanation"]["contributions"], abs=1e-4)
        assert now.get("points", 0) == pytest.approx(then.get("points", 0), abs=0.01)


def test_the_database_opens_whole(tmp_path):
    (tmp_path / "data").mkdir()
    shutil.copyfile(FIXTURE / "scorenet.db", tmp_path / "data/scorenet.db")
    with harness.Server(tmp_path) as server:
        assert server.json("list")["models"][0] == {"name": "loans", "versions": 2, "aliases": {"live": 2, "first": 1}}
        assert server.json("show", "loans")["settings"]["decreasing"] == ["income"]
        for name in MODELS:
            assert_scores_as_then(server, name)
        assert server.json("update", "loans", FIXTURE / "loans.rows")["version"] == 3


@pytest.mark.parametrize("name", MODELS)
def test_an_exported_model_imports(server, name):
    server.run("import", name, FIXTURE / f"{name}.scorenet")
    assert_scores_as_then(server, name)
