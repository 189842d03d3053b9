"""Records: training and scoring beside CatBoost, LightGBM and scikit-learn."""

import functools
import os
import statistics
import subprocess
import tempfile
import time
from typing import Any

import catboost
import harness
import lightgbm
import numpy as np
import pandas as pd
from common import (
    SERVER_CPU,
    Result,
    Results,
    column_rows,
    cpu_seconds,
    data_sets,
    fastest,
    figure,
    in_process,
    load,
    on_cpu,
    public,
    request_file,
    serving,
)
from sklearn import compose, impute, linear_model, metrics, pipeline, preprocessing


def categories(frame: Any) -> list[str]:
    return list(frame.select_dtypes(exclude=["number", "bool"]))


def read(path: object, label: str, ignore: list[str]) -> tuple[Any, Any]:
    frame = pd.read_csv(path, na_values="?").drop(columns=ignore)
    labels = frame.pop(label)
    # The peers would take percentages for categories.
    for name in categories(frame):
        if frame[name].dropna().str.endswith("%").all():
            frame[name] = frame[name].str.rstrip("%").astype(float)
    return frame.fillna(dict.fromkeys(categories(frame), "")), labels


def fit_catboost(frame: Any, labels: Any) -> Any:
    return catboost.CatBoostClassifier(thread_count=1, verbose=False, allow_writing_files=False).fit(
        frame, labels, categories(frame)
    )


def fit_lightgbm(frame: Any, labels: Any) -> Any:
    frame = frame.astype(dict.fromkeys(categories(frame), "category")).set_axis(range(frame.shape[1]), axis=1)
    return lightgbm.LGBMClassifier(n_jobs=1, verbose=-1).fit(frame, labels)


def train_one(spec: Any) -> tuple[list[float], Result]:
    """The seconds of Scorenet with and without trees, CatBoost and LightGBM; and accuracy beside CatBoost."""
    train, test = (public(spec["name"]) / f"{part}.csv.gz" for part in ("train", "test"))
    ignore = ["--ignore", ",".join(spec["ignore"])] * bool(spec["ignore"])
    with serving() as server:
        plain, ours = (
            min(cpu_seconds(server, "train", name, train, "--label", spec["label"], *ignore, *flags) for _ in range(2))
            for name, flags in (("plain", ["--no-trees"]), ("m", []))
        )
        measured = server.json("evaluate", "m", test)["evaluation"]
    cats = []
    cat = fastest(lambda: cats.append(fit_catboost(*read(train, spec["label"], spec["ignore"]))), 1)
    light = fastest(lambda: fit_lightgbm(*read(train, spec["label"], spec["ignore"])), 2)
    frame, labels = read(test, spec["label"], spec["ignore"])
    if spec["positive"]:
        theirs = metrics.roc_auc_score(labels, cats[0].predict_proba(frame)[:, 1])
        return [ours, plain, cat, light], Result(
            f"ROC AUC on {spec['name']}", "CatBoost", measured["roc_auc"], theirs, ""
        )
    theirs = cats[0].score(frame, labels)
    return [ours, plain, cat, light], Result(
        f"Accuracy on {spec['name']}", "CatBoost", measured["accuracy"], theirs, ""
    )


def training() -> Results:
    times, scores = zip(*map(train_one, data_sets("tabular")), strict=True)
    yield from scores
    ours, plain, cat, light = map(statistics.geometric_mean, zip(*times, strict=True))
    work = f"Train {len(times)} tables, file to live, geometric mean"
    yield Result(work, "CatBoost", ours, cat)
    yield Result(work, "LightGBM", ours, light)
    yield Result(f"{work}, `--no-trees`", "LightGBM", plain, light)


def trees_alone() -> Results:
    """100 rounds with Scorenet's settings. LightGBM gets whichever is faster of its best and its random cuts."""
    settings = {"n_estimators": 100, "learning_rate": 0.12, "num_leaves": 128, "max_depth": 12, "reg_lambda": 1}
    settings |= {"min_child_samples": 2, "feature_fraction_bynode": 0.4, "n_jobs": 1}
    for spec in data_sets("tabular"):
        if spec["name"] not in ("phoneme", "polish_bankruptcy", "give_me_some_credit"):
            continue
        frame, labels = read(public(spec["name"]) / "train.csv.gz", spec["label"], spec["ignore"])
        values, classes = frame.to_numpy(np.float32), pd.factorize(labels)[0]
        with tempfile.NamedTemporaryFile() as file:
            np.column_stack([values, classes]).astype(np.float32).tofile(file.name)
            command = [str(harness.BIN / "scorenet-bench-trees"), file.name, str(values.shape[1]), "100"]
            runs = [list(map(float, subprocess.check_output(command).split())) for _ in range(3)]
        train, score, _ = map(min, zip(*runs, strict=True))
        peers = [lightgbm.LGBMClassifier(**settings, extra_trees=drawn, verbose=-1) for drawn in (False, True)]
        fitting = min(fastest(functools.partial(peer.fit, values, classes), 2) for peer in peers)
        predicting = min(fastest(functools.partial(peer.booster_.predict, values, num_threads=1)) for peer in peers)
        yield Result(f"Train 100 trees on {spec['name']}", "LightGBM", train, fitting)
        yield Result(f"Score {spec['name']} with 100 trees", "LightGBM", score, predicting)


def scoring() -> Results:
    frame, labels = read(public("adult") / "train.csv.gz", "income", [])
    cat = fit_catboost(frame, labels)
    numbers = pipeline.make_pipeline(impute.SimpleImputer(), preprocessing.StandardScaler())
    encoder = compose.make_column_transformer(
        (preprocessing.OneHotEncoder(handle_unknown="ignore"), categories(frame)), remainder=numbers
    )
    logistic = pipeline.make_pipeline(encoder, linear_model.LogisticRegression(max_iter=500)).fit(frame, labels)
    with serving() as server:
        for name, flags in (("m", []), ("plain", ["--no-trees"])):
            server.run("train", name, public("adult") / "train.csv.gz", "--label", "income", *flags)
        for rows in (1, 10_000):
            part = frame[:rows]
            # For one row, CatBoost is much faster on a list.
            cells = part.to_numpy().tolist() if rows == 1 else part
            peers = {
                "CatBoost": fastest(lambda: cat.predict_proba(cells, thread_count=1), 30),  # noqa: B023
                "A scikit-learn pipeline": fastest(lambda: logistic.predict_proba(part), 30),  # noqa: B023
            }
            best = min(peers, key=peers.__getitem__)
            seconds, plain = (in_process(server, name, column_rows(part)) for name in ("m", "plain"))
            work = f"{rows:,} of adult's records in process"
            yield Result(f"Score {work}", "CatBoost", seconds["score"], peers["CatBoost"])
            yield Result(f"Score {work}, `--no-trees`", best, plain["score"], peers[best])
            yield Result(f"Explain {work}", "Scoring alone", seconds["explain"], seconds["score"])
            yield Result(
                f"Score and count drift, {work}",
                "Scoring alone",
                seconds["score"] + seconds["count"],
                seconds["score"],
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
        yield Result(f"{work}, two threads", "One thread", two, one)


def busy_machine() -> Results:
    """Training beside as many busy processes as cores, and beside predictions that fill them."""
    with serving(2) as server:
        loans = harness.sample(server.folder / "loans.csv", "loans", 100_000)
        server.run("train", "m", loans, "--label", "status")
        request = request_file(server, "m", column_rows(pd.read_csv(loans, dtype=str)))

        def train() -> float:
            return fastest(lambda: server.run("train", "m", loans))

        calm = train()
        loops = {
            "busy processes": ["sh", "-c", "while :; do :; done"],
            "bulk predictions": load("bulk", server.address, request, 600)[3:],
        }
        for what, command in loops.items():
            others = [subprocess.Popen(command) for _ in range(2)]
            busy = train()
            for other in others:
                other.kill()
                other.wait()
            yield Result(f"Train 100,000 loans beside {what}", "On an idle machine", busy, calm)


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

        frame = pd.read_csv(small).drop(columns="loan_id")
        labels = frame.pop("status")
        cat = fit_catboost(prepared(frame), labels)

        def peer() -> None:
            with open(os.devnull, "w") as out:
                for chunk in pd.read_csv(large, usecols=list(frame), chunksize=200_000):
                    pd.DataFrame(cat.predict_proba(prepared(chunk), thread_count=1)).to_csv(
                        out, index=False, float_format="%.7g"
                    )

        seconds, memory = predict(large)
        yield Result("`scorenet predict`, 1 GB of loans", "pandas with CatBoost", seconds, fastest(peer, 1))
        yield Result(
            "Its peak memory",
            "On a tenth of the file",
            memory,
            predict(harness.sample(large, "loans", 1_600_000))[1],
            "MB",
        )
