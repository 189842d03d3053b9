"""What the benchmarks share: results, clocks, servers and requests."""

import contextlib
import dataclasses
import json
import os
import pathlib
import re
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any

import grpc
import harness
import numpy as np
from scorenet.v1 import scorenet_pb2, scorenet_pb2_grpc

SERVER_CPU, CLIENT_CPU = sorted(os.sched_getaffinity(0))[:2]


@dataclasses.dataclass
class Result:
    work: str
    beside: str
    ours: float
    # None for a figure that stands alone.
    theirs: float | None
    # "s" or "MB", of which less is better, or "" for a score, of which more is.
    unit: str = "s"

    @property
    def ratio(self) -> float | None:
        """Above 1, Scorenet is ahead."""
        if self.theirs is None:
            return None
        return self.theirs / self.ours if self.unit else self.ours / self.theirs


Results = Iterator[Result]


class Absent(Exception):
    """Something that a section needs is not on this machine."""


def public(name: str) -> pathlib.Path:
    if not (harness.DATA / name).exists():
        raise Absent(f"there is no {name} in SCORENET_TEST_DATA")
    return harness.DATA / name


def data_sets(kind: str) -> list[Any]:
    return [spec for spec in json.loads(public("datasets.json").read_text()) if spec["kind"] == kind]


def on_cpu(cpu: int) -> list[str]:
    return ["taskset", "-c", str(cpu)]


@contextlib.contextmanager
def serving(threads: int = 1, binaries: pathlib.Path = harness.BIN, *flags: str) -> Iterator[harness.Server]:
    """With one thread, the server has one core to itself."""
    launcher = on_cpu(SERVER_CPU) if threads == 1 else []
    with (
        tempfile.TemporaryDirectory() as folder,
        harness.Server(
            pathlib.Path(folder), "--threads", str(threads), *harness.HTTP, *flags, binaries=binaries, launcher=launcher
        ) as server,
    ):
        yield server


def fastest(work: Callable[[], object], repeats: int = 3, clock: Callable[[], float] = time.perf_counter) -> float:
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def server_seconds(server: harness.Server) -> float:
    # Linux's clock for another process's CPU time.
    return time.clock_gettime((~server.process.pid << 3) | 2)


def cpu_seconds(server: harness.Server, *words: object) -> float:
    """Of one command, in the server and the command line together."""

    def so_far() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return children.ru_utime + children.ru_stime + server_seconds(server)

    start = so_far()
    subprocess.run(server.command(*words), check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return so_far() - start


def megabytes(pid: int, key: str) -> float:
    """VmRSS is the present resident memory, and VmHWM its peak."""
    (kilobytes,) = re.findall(rf"{key}:\s+(\d+)", pathlib.Path(f"/proc/{pid}/status").read_text())
    return int(kilobytes) * 1024 / 1e6


def messages() -> Any:
    return scorenet_pb2


def stub(server: harness.Server) -> Any:
    channel = grpc.insecure_channel(server.address, [("grpc.max_receive_message_length", -1)])
    return scorenet_pb2_grpc.ScorenetStub(channel)


def vectors(rows: int, width: int, classes: int) -> tuple[Any, Any]:
    """Synthetic rows, with the classes that a random network gives them."""
    random = np.random.default_rng(0)
    inputs = random.standard_normal((rows, width), np.float32)
    hidden = np.tanh(inputs @ random.standard_normal((width, 32)) / width**0.5)
    return inputs, (hidden @ random.standard_normal((32, classes))).argmax(1)


def matrix_rows(inputs: Any) -> dict[str, Any]:
    return {"matrix": inputs.ravel().tolist(), "width": inputs.shape[1]}


def column_rows(frame: Any) -> dict[str, Any]:
    """Every cell as text, as from a file."""
    cells = {name: [cell.encode() for cell in frame[name].astype("string").fillna("")] for name in frame}
    return {
        "columns": [
            {"name": name, "text": b"".join(texts), "lengths": list(map(len, texts))} for name, texts in cells.items()
        ]
    }


def train_vectors(server: harness.Server, name: str, inputs: Any, labels: Any, **settings: object) -> Any:
    def requests() -> Iterator[Any]:
        yield messages().TrainRequest(model=name, settings=settings, reset=["all"], promotion="ALWAYS")
        for at in range(0, len(inputs), 1000):
            yield messages().TrainRequest(
                rows={**matrix_rows(inputs[at : at + 1000]), "labels": list(map(str, labels[at : at + 1000]))}
            )

    return list(stub(server).TrainStream(requests()))[-1].result.info


def request_file(server: harness.Server, name: str, rows: dict[str, Any]) -> pathlib.Path:
    handle, path = tempfile.mkstemp(dir=server.folder)
    with open(handle, "wb") as file:
        file.write(messages().PredictRequest(model=name, rows=rows).SerializeToString())
    return pathlib.Path(path)


def in_process(server: harness.Server, name: str, rows: dict[str, Any], *peer: object) -> dict[str, float]:
    """The seconds of each case of score.cc."""
    server.run("export", name, "-o", server.folder / "exported")
    flags = [
        "--benchmark_format=json",
        "--benchmark_min_time=0.05",
        "--benchmark_repetitions=7",
        "--benchmark_enable_random_interleaving=true",
    ]
    command = [
        harness.BIN / "scorenet-bench-score",
        server.folder / "exported",
        request_file(server, name, rows),
        *peer,
    ]
    runs = json.loads(
        subprocess.check_output([*on_cpu(SERVER_CPU), *map(str, command), *flags], stderr=subprocess.DEVNULL)
    )["benchmarks"]
    runs = [run for run in runs if run["run_type"] == "iteration"]
    return {run["name"]: min(other["cpu_time"] for other in runs if other["name"] == run["name"]) / 1e9 for run in runs}


def load(
    mode: str, address: str, request: pathlib.Path, seconds: float, binaries: pathlib.Path = harness.BIN
) -> list[str]:
    """The command of load.cc."""
    return [*on_cpu(CLIENT_CPU), str(binaries / "scorenet-bench-load"), mode, address, str(request), str(seconds)]


def figure(command: list[str]) -> float:
    return float(subprocess.check_output(command))
