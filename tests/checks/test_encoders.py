"""Pre-trained encoders through the command line: a mock hub, and one short run of a real model."""

import contextlib
import http.server
import random
import threading

import harness
import pytest
from synthetic import read, write

MINI = "sentence-transformers/all-MiniLM-L6-v2"


@contextlib.contextmanager
def hub(respond):
    """Gives its URL and the list of (path, authorization) that it is asked for."""
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append((self.path, self.headers["Authorization"]))
            status, headers, body = respond(self.path)
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


@pytest.fixture
def fetch(server, tmp_path, monkeypatch):
    """Trains with an encoder from a hub, and gives the error."""
    reviews = harness.sample(tmp_path / "reviews.csv", "reviews", 50)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("HF_TOKEN", "secret")
    monkeypatch.delenv("HF_HUB_CACHE", raising=False)

    def run(endpoint, name="team/model"):
        monkeypatch.setenv("HF_ENDPOINT", endpoint)
        done = server.attempt("train", "m", reviews, "--label", "sentiment", "--encoder", name)
        assert done.returncode == 1 and "secret" not in done.stderr
        return done.stderr

    return run


def test_a_download_is_of_one_commit_keeps_its_token_and_is_cached(fetch, tmp_path):
    with (
        hub(lambda _: (200, {}, b'{"model_type": "gpt2"}')) as (storage, asked_of_storage),
        hub(lambda _: (302, {"Location": storage, "X-Repo-Commit": "c0ffee"}, b"")) as (endpoint, asked),
    ):
        for _ in range(2):
            assert 'architecture is "gpt2"' in fetch(endpoint)
    files = ["main/config.json", "c0ffee/tokenizer.json", "c0ffee/model.safetensors"]
    assert asked == [(f"/team/model/resolve/{file}", "Bearer secret") for file in files]
    assert asked_of_storage == [("/", None)] * 3
    assert (tmp_path / "home/hub/models--team--model/snapshots/c0ffee/model.safetensors").exists()


def test_a_failed_download_says_why_and_leaves_no_file(fetch, tmp_path):
    with hub(lambda _: (401, {}, b"no")) as (endpoint, _):
        assert "no such model, or needs HF_TOKEN" in fetch(endpoint)
        assert "neither a folder nor a name" in fetch(endpoint, "../elsewhere")
    with hub(lambda _: (200, {"Content-Length": 100}, b"{")) as (endpoint, _):
        assert "cannot download the encoder's config.json" in fetch(endpoint)
    with hub(lambda _: (200, {}, b"<html>Please log in")) as (endpoint, _):
        assert "did not answer with JSON" in fetch(endpoint)
    assert not [path for path in (tmp_path / "home").rglob("*") if path.is_file()]


def test_minilm_knows_words_that_training_never_saw_and_says_which_matter(model, tmp_path):
    rows = read(harness.sample(tmp_path / "reviews.csv", "reviews", 150))
    praise = ["marvellous", "outstanding", "brilliant", "delightful", "magnificent", "terrific", "fabulous", "splendid"]
    blame = ["horrendous", "atrocious", "horrible", "disgusting", "pathetic", "appalling", "crappy", "worthless"]
    assert not [word for word in praise + blame for row in rows if word in row["text"]]
    fresh = [
        {"text": f"I think that my new toaster is {word}", "sentiment": "positive" if word in praise else "negative"}
        for word in praise + blame
    ]
    model.train(rows, "--positive", "positive", label="sentiment")
    assert "try --encoder" in model.summary()
    assert model.evaluate(fresh)["accuracy"] == 0.5

    model.train(rows, "--encoder", MINI, "--promote", "always", label="sentiment")
    assert f"fine-tuned {MINI} in int8" in model.summary()
    assert model.evaluate(fresh)["accuracy"] >= 0.8

    def chance(text):
        return model.server.predict("m", write(tmp_path / "one.csv", [{"text": text}]))[0]["probabilities"]["positive"]

    dice, by_top, by_random = random.Random(0), 0, 0
    for row, answer in zip(fresh, model.predict(fresh, "--explain"), strict=True):
        words = row["text"].lower().split()
        contributions = answer["explanation"]["contributions"]
        _, top = max((abs(value), word) for word, value in contributions.items())
        moves = [
            abs(chance(" ".join(word for word in words if word != deleted)) - answer["probabilities"]["positive"])
            for deleted in (top, dice.choice(words))
        ]
        by_top, by_random = by_top + moves[0], by_random + moves[1]
    assert by_top > 2 * by_random
