"""Growth with the size of the job, memory, start-up, and a soak."""

import concurrent.futures
import contextlib
import itertools
import subprocess
import time
from typing import Any

import harness
import numpy as np
import pandas as pd
from common import (
    Result,
    Results,
    column_rows,
    cpu_seconds,
    fastest,
    load,
    megabytes,
    messages,
    request_file,
    serving,
    stub,
    train_vectors,
    vectors,
)


def tenfold() -> Results:
    """Tables of numbers, for a fixed number of epochs. Each job is compared with ten of a tenth of its size."""

    def cost(rows: int, fields: int, classes: int) -> tuple[float, float]:
        inputs, labels = vectors(rows, fields, classes)
        with serving() as server:
            pd.DataFrame(inputs).assign(label=labels).to_csv(
                server.folder / "rows.csv", index=False, float_format="%.3f"
            )
            flags = (server.folder / "rows.csv", "--label", "label", "--epochs", 3)
            first = cpu_seconds(server, "train", "m", *flags)
            peak = megabytes(server.process.pid, "VmHWM")
            return min(first, *(cpu_seconds(server, "train", f"m{i}", *flags) for i in range(2))), peak

    jobs = {
        "200,000 rows": ((200_000, 10, 2), (20_000, 10, 2)),
        "500 fields": ((10_000, 500, 2), (10_000, 50, 2)),
        "1,000 classes": ((20_000, 10, 1000), (20_000, 10, 100)),
    }
    for work, (large, small) in jobs.items():
        for what, unit, ours, tenth in zip(
            ("Train", "Peak memory,"), ("s", "MB"), cost(*large), cost(*small), strict=True
        ):
            yield Result(f"{what} {work}", "Ten times a tenth", ours, 10 * tenth, unit)


def tenfold_trees() -> Results:
    """Default settings, on a table whose label follows sharp rules, so that trees earn their place."""

    def seconds(rows: int, fields: int) -> float:
        random = np.random.default_rng(0)
        inputs = random.random((rows, fields))
        odds = np.where((inputs[:, 0] > 0.3) ^ (inputs[:, 1] > 0.6) ^ (inputs[:, 2] > 0.8), 0.9, 0.1)
        with serving() as server:
            frame = pd.DataFrame(inputs).assign(label=random.random(rows) < odds)
            frame.to_csv(server.folder / "rows.csv", index=False, float_format="%.3f")
            return cpu_seconds(server, "train", "m", server.folder / "rows.csv", "--label", "label")

    for work, large, small in (
        ("200,000 rows", (200_000, 10), (20_000, 10)),
        ("300 fields", (10_000, 300), (10_000, 30)),
    ):
        yield Result(f"Train {work}, with trees", "Ten times a tenth", seconds(*large), 10 * seconds(*small))


def memory() -> Results:
    with serving(2) as server:
        yield Result("An idle server's memory", "", megabytes(server.process.pid, "VmRSS"), None, "MB")
    for kind, rows, label in (("loans", 5_000_000, "status"), ("reviews", 1_000_000, "sentiment")):
        with serving(2) as server:
            path = harness.sample(server.folder / "rows.csv", kind, rows)
            seconds = server.json("train", "m", path, "--label", label)["info"]["training"]["seconds"]
            yield Result(
                f"Peak memory, {rows:,} {kind} ({seconds:.0f} s)",
                "The file",
                megabytes(server.process.pid, "VmHWM"),
                path.stat().st_size / 1e6,
                "MB",
            )


def many_models() -> Results:
    """One server takes 1,000 models, and ten others 100 each. They take turns, as the disk's speed wanders."""
    with contextlib.ExitStack() as stack:
        large, *small = (stack.enter_context(serving(2)) for _ in range(11))
        large.run("train", "m", harness.sample(large.folder / "loans.csv", "loans", 500), "--label", "status")
        data = b"".join(piece.data for piece in stub(large).ExportModel(messages().ExportModelRequest(model="m")))
        one, ten = stub(large), list(map(stub, small))

        def store(calls: Any, number: int) -> float:
            request = messages().ImportModelRequest(model=f"m{number}", data=data)
            return fastest(lambda: calls.ImportModel(iter([request])), 1)

        ours, theirs = np.sum([(store(one, i), store(ten[i // 100], i)) for i in range(1000)], 0)
        yield Result("Store 1,000 models", "Ten times a tenth", ours, theirs)
        yield Result("Start with 1,000 models", "", fastest(large.restart), None)


def soak() -> Results:
    """Ten minutes of predictions, streams, errors, trainings, updates, promotions and deletes, all at once."""
    minutes = 10
    with serving(2) as server, concurrent.futures.ThreadPoolExecutor() as pool:
        loans = harness.sample(server.folder / "loans.csv", "loans", 3000)
        reviews = harness.sample(server.folder / "reviews.csv", "reviews", 3000)
        server.run("train", "m", loans, "--label", "status")
        one = request_file(server, "m", column_rows(pd.read_csv(loans, dtype=str, nrows=1)))
        steady = pool.submit(subprocess.check_output, load("latency", server.address, one, 60 * minutes)[3:])
        start, samples = time.monotonic(), []
        for turn in itertools.takewhile(lambda _: not steady.done(), itertools.count(2)):
            server.run("train", "text", reviews, "--label", "sentiment")
            train_vectors(server, "text", *vectors(500, 20, 3))
            server.run("update", "m", loans)
            server.run("predict", "m", loans, "--explain")
            assert server.attempt("predict", "m", reviews).returncode == 1
            for words in (("drift", "m"), ("promote", "m@1"), ("delete", f"m@{turn}"), ("delete", "text")):
                server.run(*words)
            samples.append(
                {"minute": (time.monotonic() - start) // 60, "memory": megabytes(server.process.pid, "VmRSS")}
            )
            time.sleep(1)
        steady.result()
    medians = pd.DataFrame(samples).groupby("minute").memory.median()
    yield Result(
        f"Memory in the soak's last minute, after {len(samples)} rounds",
        "In its third",
        medians[minutes - 1],
        medians[2],
        "MB",
    )
