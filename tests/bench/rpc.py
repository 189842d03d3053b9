"""Calls over loopback, on each gRPC build, beside empty handlers and other servers."""

import contextlib
import itertools
import json
import os
import pathlib
import re
import signal
import socket
import statistics
import struct
import subprocess
import time
from collections.abc import Callable, Iterator
from typing import Any

import grpc
import harness
import numpy as np
import pandas as pd
from common import (
    CLIENT_CPU,
    SERVER_CPU,
    Result,
    Results,
    column_rows,
    figure,
    in_process,
    load,
    matrix_rows,
    messages,
    on_cpu,
    request_file,
    server_seconds,
    serving,
    stub,
    train_vectors,
    vectors,
)
from networks import ONNX_RUNTIME, train_briefly

BUILDS = {"Debian": harness.BIN, "conda-forge": harness.ROOT / "build/conda/bin"}
INFER, LIVE = "/inference.GRPCInferenceService/ModelInfer", "/inference.GRPCInferenceService/ServerLive"
TURNS = 21
Call = tuple[str, str, bytes]


def builds() -> Iterator[tuple[str, pathlib.Path]]:
    return ((name, folder) for name, folder in BUILDS.items() if (folder / "scorenet-bench-peer").exists())


def answer(call: Call) -> bytes:
    address, path, request = call
    with grpc.insecure_channel(address) as channel:
        return channel.unary_unary(path)(request, timeout=120, wait_for_ready=True)


def saturate(folder: pathlib.Path, call: Call, count: int) -> float:
    """The seconds for one call, with 64 in flight."""
    address, path, request = call
    answer(call)  # h2load sees only the HTTP status
    (folder / "body").write_bytes(struct.pack(">BI", 0, len(request)) + request)
    flags = ["-n", str(count), "-c", "2", "-m", "32", "-d", str(folder / "body")]
    flags += ["-H", "content-type: application/grpc", "-H", "te: trailers"]
    output = subprocess.check_output([*on_cpu(CLIENT_CPU), "h2load", *flags, f"http://{address}{path}"], text=True)
    assert f"{count} succeeded" in output, output
    return 1 / float(re.findall(r"([\d.]+) req/s", output)[0])


def in_turns(measure: Callable[[Call], float], calls: list[Call]) -> list[float]:
    """The median for each of the calls. They take turns, as the machine's speed wanders."""
    turns = [list(map(measure, calls)) for _ in range(TURNS)]
    return list(map(statistics.median, zip(*turns, strict=True)))


def saturated(folder: pathlib.Path, calls: list[Call], count: int = 10_000) -> list[float]:
    return in_turns(lambda call: saturate(folder, call, count), calls)


def busy_seconds(server: harness.Server, calls: list[Call], count: int = 10_000) -> list[float]:
    """The server's CPU time for each of the calls, with 64 in flight."""

    def measure(call: Call) -> float:
        start = server_seconds(server)
        saturate(server.folder, call, count)
        return (server_seconds(server) - start) / count

    return in_turns(measure, calls)


def infer_request(row: Any, raw: bool = True) -> bytes:
    tensor = {
        "name": "x",
        "datatype": "FP32",
        "shape": [1, len(row)],
        "contents": None if raw else {"fp32_contents": row},
    }
    from inference import inference_pb2

    request = inference_pb2.ModelInferRequest(
        model_name="m", inputs=[tensor], outputs=[{"name": "predict_proba"}], raw_input_contents=[row.tobytes()] * raw
    )
    return request.SerializeToString()


@contextlib.contextmanager
def running(command: list[object], **options: Any) -> Iterator[Any]:
    with subprocess.Popen([*on_cpu(SERVER_CPU), *map(str, command)], process_group=0, **options) as process:
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def calls() -> Results:
    for build, binaries in builds():
        with serving(binaries=binaries) as server:
            inputs, graph = train_briefly(server, (64, 64, 32, 2))
            one = request_file(server, "m", matrix_rows(inputs[:1]))
            with running([binaries / "scorenet-bench-peer", ONNX_RUNTIME, graph], stdout=subprocess.PIPE) as process:
                peer = f"127.0.0.1:{int(process.stdout.readline())}"
                infers = [(address, INFER, infer_request(inputs[0])) for address in (server.address, peer)]
                np.testing.assert_allclose(
                    *[np.frombuffer(answer(call)[-8:], np.float32) for call in infers], atol=1e-5
                )
                native = (server.address, "/scorenet.v1.Scorenet/Predict", one.read_bytes())
                predict, empty, infer, stand_in = saturated(
                    server.folder, [native, (server.address, LIVE, b""), *infers]
                )
                yield Result(f"Unary Predict, one row, {build}", "An empty handler", predict, empty)
                yield Result(f"ModelInfer, one row, {build}", "ONNX Runtime behind synchronous gRPC", infer, stand_in)
                live, inferred = busy_seconds(server, [(server.address, LIVE, b""), infers[0]])
                yield Result(f"ModelInfer, the server's CPU time, {build}", "ServerLive", inferred, live)
                turns = [
                    [figure(load("stream", address, one, 0.7, binaries)) for address in (server.address, peer)]
                    for _ in range(5)
                ]
                ours, theirs = np.median(turns, 0)
                yield Result(f"PredictStream, a message, {build}", "An empty stream handler", ours, theirs)
                many = request_file(server, "m", matrix_rows(inputs[:10_000]))
                ours, theirs = (figure(load("bulk", address, many, 2, binaries)) for address in (server.address, peer))
                yield Result(f"Client, a row of 100,000, 64-64-32-2, {build}", "An empty stream handler", ours, theirs)

            loans = harness.sample(server.folder / "loans.csv", "loans", 10_000)
            server.run("train", "loans", loans, "--label", "status")
            for name, what, rows in [
                ("loans", "loans", column_rows(pd.read_csv(loans, dtype=str))),
                ("m", "64-64-32-2", matrix_rows(inputs[:10_000])),
            ]:
                bulk = figure(load("bulk", server.address, request_file(server, name, rows), 2, binaries))
                yield Result(
                    f"Client, a row of 100,000, {what}, {build}",
                    "Scoring in process",
                    bulk,
                    in_process(server, name, rows)["score"] / 10_000,
                )


def p99_beside(steady: list[str], work: Callable[[], object]) -> tuple[float, float]:
    """With `work` done over and over, and without."""
    turns = []
    for _ in range(3):
        calm = figure(steady)
        with subprocess.Popen(steady, stdout=subprocess.PIPE) as probe:
            while probe.poll() is None:
                work()
            turns.append((float(probe.communicate()[0]), calm))
    return tuple(np.median(turns, 0))


def latency_on(build: str, server: harness.Server) -> Results:
    loans = harness.sample(server.folder / "loans.csv", "loans", 500_000)
    server.run("train", "m", loans, "--label", "status")
    one = request_file(server, "m", column_rows(pd.read_csv(loans, dtype=str, nrows=1)))
    # More versions than the server caches, so that each call for the next one loads its 3 MB.
    for _ in range(10):
        train_vectors(server, "cold", *vectors(100, 64, 2), hidden={"units": [800, 800]}, epochs=1)
    rows = matrix_rows(vectors(1, 64, 2)[0])
    cold, calls = itertools.cycle(range(1, 10)), stub(server)
    others = {
        # The command line stands for a caller on another machine.
        "trains": lambda: subprocess.check_output(
            ["chrt", "--idle", "0", *server.command("train", "m", loans, "--promote", "never")],
            stderr=subprocess.DEVNULL,
        ),
        "loads": lambda: calls.Predict(messages().PredictRequest(model=f"cold@{next(cold)}", rows=rows)),
    }
    for what, work in others.items():
        ours, calm = p99_beside(load("latency", server.address, one, 4, server.binaries)[3:], work)
        yield Result(f"Predict's p99 while a model {what}, {build}", "p99 without", ours, calm)
    ours, empty = (figure(load(mode, server.address, one, 9, server.binaries)) for mode in ("idle", "idle-empty"))
    yield Result(f"Predict after idleness, {build}", "An empty handler", ours, empty)


def latency() -> Results:
    for build, binaries in builds():
        with serving(2, binaries) as server:
            yield from latency_on(build, server)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


FIT_FOR_MLSERVER = """
import joblib, numpy as np
from sklearn.neural_network import MLPClassifier
joblib.dump(MLPClassifier((64, 32), max_iter=1).fit(np.eye(64, dtype=np.float32), np.arange(64) % 2), "model.joblib")
"""


@contextlib.contextmanager
def serving_mlserver(folder: pathlib.Path) -> Iterator[tuple[str, str]]:
    """A 64-64-32-2 network as the model "m". Gives the gRPC and the HTTP address."""
    tools = harness.own_environment("mlserver", "mlserver-sklearn")
    folder.mkdir()
    subprocess.run([tools / "python", "-W", "ignore", "-c", FIT_FOR_MLSERVER], cwd=folder, check=True)
    ports = {"grpc_port": free_port(), "http_port": free_port()}
    settings = {"host": "127.0.0.1", **ports, "parallel_workers": 0, "debug": False, "metrics_endpoint": None}
    (folder / "settings.json").write_text(json.dumps(settings))
    model = {"name": "m", "implementation": "mlserver_sklearn.SKLearnModel", "parameters": {"uri": "model.joblib"}}
    (folder / "model-settings.json").write_text(json.dumps(model))
    with running(
        [tools / "mlserver", "start", folder], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ):
        grpc_address, http_address = (f"127.0.0.1:{port}" for port in ports.values())
        answer((grpc_address, LIVE, b""))
        time.sleep(5)  # it is live before its model is loaded
        yield grpc_address, http_address


def mlserver() -> Results:
    with serving() as server:
        inputs, _ = train_briefly(server, (64, 64, 32, 2))
        call = (INFER, infer_request(inputs[0], raw=False))
        with serving_mlserver(server.folder / "mlserver") as (address, _):
            (theirs,) = saturated(server.folder, [(address, *call)], 1000)
        (ours,) = saturated(server.folder, [(server.address, *call)])
        assert stub(server).GetDrift(messages().GetDriftRequest(model="m")).rows > 200_000
        yield Result("ModelInfer, one row, Debian", "MLServer", ours, theirs)


SERVE_WITH_TRITON = """
import os, sys, numpy as np, onnxruntime
from pytriton.decorators import batch
from pytriton.model_config import ModelConfig, Tensor
from pytriton.triton import Triton, TritonConfig
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession("m.onnx", options)
own = os.path.abspath("t")
os.environ["PATH"] = os.path.dirname(sys.executable) + ":" + os.environ["PATH"]
ports = dict(grpc_port=int(sys.argv[1]), http_port=int(sys.argv[2]), allow_metrics=False)
with Triton(config=TritonConfig(grpc_address="127.0.0.1", http_address="127.0.0.1", **ports), workspace=own) as triton:
    ends = [[Tensor(name=name, dtype=np.float32, shape=(size,))] for name, size in [("x", 64), ("predict_proba", 2)]]
    score = batch(lambda x: {"predict_proba": session.run(None, {"x": x})[0]})
    triton.bind("m", score, *ends, config=ModelConfig(max_batch_size=64))
    print("ready", flush=True)
    triton.serve()
"""


def triton() -> Results:
    """PyPI's Triton has only the Python backend. It batches the calls, and passes them to ONNX Runtime."""
    tools = harness.own_environment("nvidia-pytriton", "onnxruntime")
    with serving() as server:
        inputs, _ = train_briefly(server, (64, 64, 32, 2))
        port = free_port()
        command = [tools / "python", "-c", SERVE_WITH_TRITON, port, free_port()]
        with running(command, cwd=server.folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            assert b"ready\n" in process.stdout
            infers = [(address, INFER, infer_request(inputs[0])) for address in (server.address, f"127.0.0.1:{port}")]
            np.testing.assert_allclose(*[np.frombuffer(answer(call)[-8:], np.float32) for call in infers], atol=1e-5)
            ours, theirs = saturated(server.folder, infers, 2000)
        yield Result("ModelInfer, one row, Debian", "Triton's Python backend", ours, theirs)
