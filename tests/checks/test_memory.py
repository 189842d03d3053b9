"""Whatever callers do, a server stays within --memory-mb, and refuses only what does not fit."""

import concurrent.futures
import queue
import random
import subprocess
import time

import grpc
import harness
import pytest
import stock
from relay import Relay

LIMIT = 512


@pytest.fixture
def server(tmp_path):
    with harness.Server(tmp_path / "server", "--memory-mb", str(LIMIT), "--threads", "2") as running:
        stock.train_rate(stock.stub(running.address), "m", 30)
        yield running
        assert running.peak_megabytes() < LIMIT


def write_texts(path, megabytes):
    """Synthetic texts of 200 words, drawn from a long-tailed vocabulary."""
    dice = random.Random(1)
    words = [f"w{int(50_000 ** dice.random())}" for _ in range(300_000)]
    with path.open("w") as file:
        file.write("text,label\n")
        while file.tell() < megabytes * 1e6:
            text = dice.choices(words, k=200)
            file.write(f"{' '.join(text)},{text.count('w3') > text.count('w4')}\n")
    return path


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    return write_texts(tmp_path_factory.mktemp("texts") / "texts.csv", 41)


@pytest.fixture(scope="module")
def text_model(texts):
    """An exported model of over 20 MB."""
    with harness.Server(texts.parent / "trainer") as trainer:
        trainer.run("train", "big", texts, "--label", "label")
        trainer.run("export", "big", "-o", texts.parent / "big.scorenet")
    assert (texts.parent / "big.scorenet").stat().st_size > 20e6
    return texts.parent / "big.scorenet"


class Stream:
    def __init__(self, client):
        self.requests = queue.SimpleQueue()
        self.answers = client.PredictStream(iter(self.requests.get, None))

    def ask(self, request):
        self.requests.put(request)
        return next(self.answers)


def test_only_a_burst_of_large_calls_is_shed(server, loans):
    others = stock.stub(server.address)
    streams = [Stream(others) for _ in range(5)]
    for stream in streams:
        stream.ask(stock.ask("m"))
    training = subprocess.Popen(
        server.command("train", "loans", loans, "--label", "status", "--epochs", "300", "--patience", "0")
    )
    client, request = stock.stub(server.address), stock.ask("m", 500_000)
    codes = [call.code() for call in [client.Predict.future(request) for _ in range(250)]]
    assert grpc.StatusCode.OK in codes
    assert set(codes) <= {grpc.StatusCode.OK, grpc.StatusCode.RESOURCE_EXHAUSTED}
    assert ("shed a call to Predict" in server.log()) == (grpc.StatusCode.RESOURCE_EXHAUSTED in codes)
    assert training.wait() == 0
    assert [stream.ask(stock.ask("m")).version for stream in streams] == [1] * 5


def stall_and_resume(server, rows):
    """Many calls stall on their way, another caller gets past them, and then they all resume."""
    relay = Relay(server.address)
    client, request = stock.stub(relay.address), stock.ask("m", rows)
    client.Predict(stock.ask("m"))
    # Without the server's flow control updates, each request stops after its first window.
    relay.flowing.clear()
    calls = [client.Predict.future(request, timeout=120)]
    time.sleep(0.5)
    calls += [client.Predict.future(request, timeout=120) for _ in range(250)]
    time.sleep(1)
    assert stock.stub(server.address).Predict(stock.ask("m"), timeout=30).version == 1
    relay.flowing.set()
    assert {call.code() for call in calls} == {grpc.StatusCode.OK, grpc.StatusCode.RESOURCE_EXHAUSTED}
    assert any("too many requests are arriving" in (call.details() or "") for call in calls)
    assert "shed a call to Predict" in server.log()
    assert client.Predict(request).version == 1
    return calls


def test_stalled_calls_are_shed_if_they_all_resume(server):
    stall_and_resume(server, 500_000)


def test_the_oldest_stalled_call_is_kept_even_when_memory_is_short(tmp_path):
    with harness.Server(tmp_path, "--memory-mb", "64", "--threads", "2") as small:
        stock.train_rate(stock.stub(small.address), "m", 30)
        assert small.peak_megabytes() > 32
        assert stall_and_resume(small, 20_000)[0].code() == grpc.StatusCode.OK


@pytest.mark.parametrize("connections", [1, 300])
def test_idle_streams_hold_next_to_nothing(server, connections):
    clients = [stock.stub(server.address) for _ in range(connections)]
    request = stock.ask("m", 112_000)
    streams = [Stream(clients[i % connections]) for i in range(300)]
    for stream in streams:
        assert len(stream.ask(request).probabilities) == 224_000
    assert server.peak_megabytes() < LIMIT / 2


def test_many_exports_take_turns(server, text_model, tmp_path):
    server.run("import", "big", text_model)
    with concurrent.futures.ThreadPoolExecutor(24) as pool:
        list(pool.map(lambda i: server.run("export", "big", "-o", tmp_path / str(i)), range(24)))
    assert len({(tmp_path / str(i)).read_bytes() for i in range(24)}) == 1


def test_a_promotion_that_does_not_fit_is_refused_and_a_restart_loads_on_demand(server, text_model, tmp_path):
    held_back = next(done for i in range(20) if (done := server.attempt("import", f"m{i}", text_model)).returncode)
    assert held_back.returncode == 3 and "does not fit in memory" in held_back.stderr
    assert "RESOURCE_EXHAUSTED" in server.attempt("promote", f"{held_back.args[4]}@1").stderr

    (tmp_path / "ask.csv").write_text("text\nw3 w3 w9\n")
    with harness.Server(tmp_path / "roomy") as roomy:
        for i in range(14):
            roomy.run("import", f"m{i}", text_model)
        expected = roomy.predict("m0", tmp_path / "ask.csv")
    with harness.Server(tmp_path / "roomy", "--memory-mb", str(LIMIT)) as small:
        assert "is loaded on demand" in small.log()
        assert [small.predict(f"m{i}", tmp_path / "ask.csv") for i in range(14)] == [expected] * 14
        assert small.peak_megabytes() < LIMIT


def test_an_evaluation_that_does_not_fit_is_refused_by_name(server, tmp_path):
    (tmp_path / "few.csv").write_text("x,label\n" + "".join(f"{i % 200}.5,c{i % 200}\n" for i in range(2000)))
    (tmp_path / "many.csv").write_text("x,label\n" + "1.5,c1\n" * 480_000)
    server.run("train", "classes", tmp_path / "few.csv", "--label", "label", "--epochs", "2")
    assert "this evaluation needs" in server.attempt("evaluate", "classes", tmp_path / "many.csv").stderr
    assert server.json("evaluate", "classes", tmp_path / "few.csv")["evaluation"]["rows"] == 2000


def test_two_large_trainings_take_turns(server, texts):
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda name: server.run("train", name, texts, "--label", "label"), "ab"))


def test_rows_that_wait_for_training_are_bounded(tmp_path):
    with harness.Server(tmp_path / "small", "--scratch-mb", "1") as small:
        many = harness.sample(tmp_path / "many.csv", "loans", 50_000)
        assert "of scratch space" in small.attempt("train", "m", many, "--label", "status").stderr
        small.run("train", "m", harness.sample(tmp_path / "few.csv", "loans", 500), "--label", "status")
