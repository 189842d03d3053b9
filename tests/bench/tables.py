"""Records: training and scoring beside CatBoost, LightGBM and scikit-learn."""

import json
import os
import statistics
import subprocess
import time
from typing import Any

import catboost
import harness
import lightgbm
import pandas as pd
from common import (
    SERVER_CPU,
    Result,
    Results,
    column_rows,
    cpu_seconds,
    fastest,
    figure,
    in_process,
    load,
    on_cpu,
    public,
    request_file,
    serving,
)
from sklearn import compose, impute, linear_model, pipeline, preprocessing


def categories(frame: Any) -> list[str]:
    return list(frame.select_dtypes(exclude=["number", "bool"]))


def read(path: object, label: str, ignore: list[str]) -> tuple[Any, Any]:
    frame = pd.read_csv(path).drop(columns=ignore)
    labels = frame.pop(label)
    return frame.fillna(dict.fromkeys(categories(frame), "")), labels


def fit_catboost(frame: Any, labels: Any) -> Any:
    return catboost.CatBoostClassifier(thread_count=1, verbose=False, allow_writing_files=False).fit(
        frame, labels, categories(frame)
    )


def fit_lightgbm(frame: Any, labels: Any) -> Any:
    frame = frame.astype(dict.fromkeys(categories(frame), "category")).set_axis(range(frame.shape[1]), axis=1)
    return lightgbm.LGBMClassifier(n_jobs=1, verbose=-1).fit(frame, labels)


def training() -> Results:
    times = []
    for spec in json.loads(public("datasets.json").read_text()):
        if spec["kind"] != "tabular":
            continue
        path = public(spec["name"]) / "train.csv.gz"
        ignore = ["--ignore", ",".join(spec["ignore"])] * bool(spec["ignore"])
        with serving() as server:
            own = [min(cpu_seconds(server, "train", "m", path, "--label", spec["label"], *ignore) for _ in range(2))]
        for fit, repeats in ((fit_catboost, 1), (fit_lightgbm, 2)):
            own.append(fastest(lambda: fit(*read(path, spec["label"], spec["ignore"])), repeats))  # noqa: B023
        times.append(own)
    ours, cat, light = map(statistics.geometric_mean, zip(*times, strict=True))
    work = f"Train {len(times)} tables, file to live, geometric mean"
    yield Result(work, "CatBoost", ours, cat, target=20)
    yield Result(work, "LightGBM", ours, light, target=0.5)


def scoring() -> Results:
    frame, labels = read(public("adult") / "train.csv.gz", "income", [])
    cat = fit_catboost(frame, labels)
    numbers = pipeline.make_pipeline(impute.SimpleImputer(), preprocessing.StandardScaler())
    encoder = compose.make_column_transformer(
        (preprocessing.OneHotEncoder(handle_unknown="ignore"), categories(frame)), remainder=numbers
    )
    logistic = pipeline.make_pipeline(encoder, linear_model.LogisticRegression(max_iter=500)).fit(frame, labels)
    with serving() as server:
        server.run("train", "m", public("adult") / "train.csv.gz", "--label", "income")
        for rows, target in ((1, 20), (10_000, 2)):
            part = frame[:rows]
            # For one row, CatBoost is much faster on a list.
            cells = part.to_numpy().tolist() if rows == 1 else part
            peers = {
                "CatBoost": fastest(lambda: cat.predict_proba(cells, thread_count=1), 30),  # noqa: B023
                "A scikit-learn pipeline": fastest(lambda: logistic.predict_proba(part), 30),  # noqa: B023
            }
            best = min(peers, key=peers.__getitem__)
            seconds = in_process(server, "m", column_rows(part))
            work = f"{rows:,} raw records in process"
            yield Result(f"Score {work}", best, seconds["score"], peers[best], target=target)
            yield Result(f"Explain {work}", "Scoring alone", seconds["explain"], seconds["score"], target=0.2)
            yield Result(
                f"Score and count drift, {work}",
                "Scoring alone",
                seconds["score"] + seconds["count"],
                seconds["score"],
                target=0.95,
            )


def two_threads() -> Results:
    times = []
    for threads in (2, 1):
        with serving(threads) as server:
            loans = harness.sample(server.folder / "loans.csv", "loans", 100_000)
            train = fastest(lambda: server.run("train", "m", loans, "--label", "status"))  # noqa: B023
            request = request_file(server, "m", column_rows(pd.read_csv(loans, dtype=str)))
            times.append((train, figure(load("bulk", server.address, request, 3)[3:])))
    for work, (two, one) in zip(
        ("Train 100,000 loans", "Client, a row of 100,000 loans"), zip(*times, strict=True), strict=True
    ):
        yield Result(f"{work}, two threads", "One thread", two, one, target=1.6)


def large_file() -> Results:
    with serving() as server:
        small = harness.sample(server.folder / "small.csv", "loans", 10_000)
        large = harness.sample(server.folder / "large.csv", "loans", 16_000_000, 2)
        server.run("train", "m", small, "--label", "status")

        def predict(path: object) -> tuple[float, float]:
            """Seconds and peak megabytes, with the command line on the server's core."""
            start = time.perf_counter()
            command = [*on_cpu(SERVER_CPU), "/usr/bin/time", "-f", "%M", *server.command("predict", "m", path)]
            report = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True).stderr
            return time.perf_counter() - start, int(report.split()[-1]) * 1024 / 1e6

        def prepared(frame: Any) -> Any:
            frame["debt_ratio"] = frame["debt_ratio"].str.rstrip("%").astype(float)
            frame["opened"] = pd.to_datetime(frame["opened"], format="ISO8601").astype("int64")
            return frame.astype(dict.fromkeys(categories(frame), "category"))

        frame, labels = read(small, "status", ["loan_id"])
        cat = fit_catboost(prepared(frame), labels)

        def peer() -> None:
            with open(os.devnull, "w") as out:
                for chunk in pd.read_csv(large, usecols=list(frame), chunksize=200_000):
                    pd.DataFrame(cat.predict_proba(prepared(chunk), thread_count=1)).to_csv(
                        out, index=False, float_format="%.7g"
                    )

        seconds, memory = predict(large)
        yield Result("`scorenet predict`, 1 GB of loans", "pandas with CatBoost", seconds, fastest(peer, 1), target=2)
        yield Result(
            "Its peak memory",
            "On a tenth of the file",
            memory,
            predict(harness.sample(large, "loans", 1_600_000))[1],
            "MB",
            0.8,
        )
