"""The HTTP port and the Python client, beside an empty handler, the command line and their peers."""

import json
import pathlib
import re
import statistics
import subprocess
from typing import Any

import catboost
import harness
import pandas as pd
import scorenet
from common import CLIENT_CPU, Result, Results, fastest, on_cpu, serving
from networks import train_briefly
from rpc import serving_mlserver


def http_seconds(folder: pathlib.Path, calls: list[tuple[str, Any]], count: int = 20_000) -> list[float]:
    """Of each URL with its body, on 64 connections. They take turns, as the machine's speed wanders."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(9):
        for (url, body), own in zip(calls, times, strict=True):
            (folder / "body").write_text(json.dumps(body))
            posting = ["-d", str(folder / "body"), "-H", "content-type: application/json"] if body else []
            command = [*on_cpu(CLIENT_CPU), "h2load", "--h1", "-n", str(count), "-c", "64", *posting, f"http://{url}"]
            output = subprocess.check_output(command, text=True)
            assert f"{count} 2xx" in output, output
            own.append(1 / float(re.findall(r"([\d.]+) req/s", output)[0]))
    return list(map(statistics.median, times))


def http() -> Results:
    with serving() as server:
        loans = harness.sample(server.folder / "loans.csv", "loans", 20_000)
        server.run("train", "loans", loans, "--label", "status")
        adult = harness.DATA / "adult/train.csv.gz"
        cases = {"a synthetic loan": ("loans", loans)}
        if adult.exists():
            server.run("train", "adult", adult, "--label", pd.read_csv(adult, nrows=1).columns[-1])
            cases["an adult record, with trees"] = ("adult", adult)
        calls = [
            (
                f"{server.http}/v1/models/{name}:predict",
                {"records": pd.read_csv(path, nrows=1).iloc[:, :-1].to_dict("records")},
            )
            for name, path in cases.values()
        ]
        empty, *ours = http_seconds(server.folder, [(f"{server.http}/v2/health/live", None), *calls])
        for case, seconds in zip(cases, ours, strict=True):
            yield Result(f"HTTP predict, {case}", "An empty handler", seconds, empty)

        inputs, _ = train_briefly(server, (64, 64, 32, 2))
        tensor = {"name": "x", "datatype": "FP32", "shape": [1, 64], "data": inputs[0].tolist()}
        body = {"inputs": [tensor], "outputs": [{"name": "predict_proba"}]}
        with serving_mlserver(server.folder / "mlserver") as (_, address):
            (theirs,) = http_seconds(server.folder, [(f"{address}/v2/models/m/infer", body)], 1000)
        (infer,) = http_seconds(server.folder, [(f"{server.http}/v2/models/m/infer", body)])
        yield Result("HTTP infer, one row", "MLServer's REST", infer, theirs)

        many = harness.sample(server.folder / "many.csv", "loans", 100_000, seed=2)
        text = pd.read_csv(many).to_json(orient="records")
        posted = fastest(
            lambda: subprocess.run(
                ["curl", "-sf", "--noproxy", "*", "--json", "@-", f"http://{calls[0][0]}"],
                input=f'{{"records": {text}}}'.encode(),
                stdout=subprocess.DEVNULL,
                check=True,
            )
        )
        printed = fastest(
            lambda: subprocess.run(
                server.command("predict", "loans", many, "--json"), stdout=subprocess.DEVNULL, check=True
            )
        )
        yield Result("HTTP predict, 100,000 loans", "The command line", posted, printed)


def python() -> Results:
    with serving(threads=2) as server, scorenet.Client(server.address) as client:
        history = pd.read_csv(harness.sample(server.folder / "history.csv", "loans", 20_000))
        path = harness.sample(server.folder / "loans.csv", "loans", 1_000_000, seed=2)
        frame = pd.read_csv(path)
        client.train("m", history, "status")
        ours = fastest(lambda: client.predict("m", frame))
        printed = fastest(
            lambda: subprocess.run(server.command("predict", "m", path), stdout=subprocess.DEVNULL, check=True)
        )
        yield Result("Python, a frame of 1,000,000 loans", "The command line", ours, printed)

        # CatBoost is given its numbers parsed and its unused columns dropped, before the clock starts.
        def prepared(rows: pd.DataFrame) -> pd.DataFrame:
            parsed = rows.assign(
                opened=pd.to_datetime(rows["opened"]).astype("int64"),
                debt_ratio=rows["debt_ratio"].str.rstrip("%").astype(float),
            )
            return parsed.drop(columns=["loan_id", "status"])

        peer = catboost.CatBoostClassifier(
            cat_features=["home", "grade", "employed", "region"], verbose=0, allow_writing_files=False
        )
        peer.fit(prepared(history), history["status"])
        ready = prepared(frame)
        yield Result(
            "Python, a frame of 1,000,000 loans",
            "CatBoost",
            ours,
            fastest(lambda: peer.predict_proba(ready, thread_count=2)),
        )
        one, ready_one = frame[:1], ready[:1]
        theirs = fastest(lambda: peer.predict_proba(ready_one), 200)
        yield Result(
            "Python, a frame of one loan",
            "CatBoost, in process",
            fastest(lambda: client.predict("m", one), 200),
            theirs,
        )
        record = one.to_dict("records")
        yield Result(
            "Python, one record", "CatBoost, in process", fastest(lambda: client.predict("m", record), 200), theirs
        )
