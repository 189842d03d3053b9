"""Each feature through each interface, beside a gRPC call whose message is already packed; and the console's pages."""

import http.client
import json
import shutil
import subprocess
import warnings
from collections.abc import Callable
from typing import Any

import harness
import pandas as pd
import scorenet
from common import Result, Results, column_rows, fastest, messages, public, serving, stub
from playwright.sync_api import sync_playwright
from scorenet.v1 import decisions_pb2, rows_pb2

# A small table, a large one, and texts of 77 classes, with their labels. No interface was tuned on them.
SETS = {"german_credit": "default", "give_me_some_credit": "SeriousDlqin2yrs", "banking77": "label"}
INTERFACES = ("the command line", "HTTP", "Python")
Work = Callable[[], object]


def features(server: harness.Server, client: scorenet.Client, frame: Any, label: str) -> dict[str, list[Work]]:
    """Each feature's work through gRPC, and then through each of INTERFACES. "r" is "m" with recording on."""
    path, pb, calls = server.folder / "rows.csv", messages(), stub(server)
    frame.to_csv(path, index=False)
    rows, records = rows_pb2.Rows(**column_rows(frame)), frame.to_json(orient="records", double_precision=15)
    server.run("train", "m", path, "--label", label, "--ignore", "id")
    exported = client.export_model("m")
    client.import_model("r", exported)
    client.record("r", id="id")

    def command(*words: object) -> Work:
        return lambda: subprocess.run(
            server.command(*words), check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )

    def request(route: str, **fields: object) -> Work:
        """With fields, it posts them with the rows. The answer is read, but not parsed."""
        body = f'{{"records": {records}, {json.dumps(fields)[1:]}'.encode() if fields else None

        def send() -> None:
            connection = http.client.HTTPConnection(server.http)
            connection.request(
                "POST" if body else "GET", f"/v1/models/{route}", body, {"Content-Type": "application/json"}
            )
            response = connection.getresponse()
            answer = response.read()
            assert response.status == 200, answer
            connection.close()

        return send

    def predicting(name: str, explain: bool = False) -> list[Work]:
        message = pb.PredictRequest(model=name, rows=rows, explain=explain)
        return [
            lambda: calls.Predict(message),
            command("predict", name, path, *["--explain"] * explain),
            request(f"{name}:predict", explain=explain),
            lambda: client.predict(name, frame, explain=explain),
        ]

    train = pb.TrainRequest(model="m", rows=rows, promotion="NEVER")
    update = pb.UpdateRequest(model="m", rows=rows, promotion="NEVER")
    evaluate = pb.EvaluateRequest(model="m", rows=rows)
    outcomes = decisions_pb2.AddOutcomesRequest(model="r", rows=rows)
    return {
        "Train": [
            lambda: calls.Train(train),
            command("train", "m", path, "--promote", "never"),
            request("m:train", promotion="NEVER"),
            lambda: client.train("m", frame, promote="never"),
        ],
        "Update": [
            lambda: calls.Update(update),
            command("update", "m", path, "--promote", "never"),
            request("m:update", promotion="NEVER"),
            lambda: client.update("m", frame, promote="never"),
        ],
        "Predict": predicting("m"),
        "Explain": predicting("m", explain=True),
        "Evaluate": [
            lambda: calls.Evaluate(iter([evaluate])),
            command("evaluate", "m", path),
            request("m:evaluate", label=label),
            lambda: client.evaluate("m", frame),
        ],
        "Record": predicting("r"),
        "Add outcomes": [
            lambda: calls.AddOutcomes(iter([outcomes])),
            command("outcomes", "r", path),
            request("r:outcomes", label=label),
            lambda: client.outcomes("r", frame),
        ],
        "List decisions": [
            lambda: list(calls.ListDecisions(decisions_pb2.ListDecisionsRequest(model="r"))),
            command("decisions", "r", "--json"),
            request("r/decisions"),
            lambda: client.decisions("r"),
        ],
        "Drift": [
            lambda: calls.GetDrift(pb.GetDriftRequest(model="m")),
            command("drift", "m"),
            request("m/drift"),
            lambda: client.drift("m"),
        ],
        "Export": [
            lambda: list(calls.ExportModel(pb.ExportModelRequest(model="m"))),
            command("export", "m", "-o", server.folder / "exported"),
            request("m:export"),
            lambda: client.export_model("m"),
        ],
    }


def rows_with_ids(name: str) -> Any:
    frame = pd.read_csv(public(name) / "train.csv.gz")[:50_000]
    return frame.assign(id=range(len(frame)))


def each_interface() -> Results:
    for name, label in SETS.items():
        frame = rows_with_ids(name)
        with serving(2) as server, scorenet.Client(server.address) as client, warnings.catch_warnings(action="ignore"):
            for feature, works in features(server, client, frame, label).items():
                is_slow = len(frame) > 1000 and feature in ("Train", "Update", "Record", "List decisions")
                packed, *others = (fastest(work, 1 if is_slow else 3) for work in works)
                for interface, seconds in zip(INTERFACES, others, strict=True):
                    yield Result(f"{feature}, {len(frame):,} rows of {name}, {interface}", "gRPC", seconds, packed)


def console() -> Results:
    """From a new tab until the page is drawn, in Chromium."""
    with serving(2) as server, sync_playwright() as playwright, scorenet.Client(server.address) as client:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--no-proxy-server"])

        def open_page(place: str, drawn: str) -> None:
            with browser.new_page() as page:
                page.goto(f"http://{server.http}/{place}")
                page.wait_for_selector(drawn)

        bare = fastest(lambda: open_page("healthz", "body"), 5)
        for name, label in SETS.items():
            frame = rows_with_ids(name)
            with warnings.catch_warnings(action="ignore"):
                client.train(name, frame, label, ignore=["id"])
                client.record(name, id="id")
                client.predict(name, frame)
                client.outcomes(name, frame)
            for what, place, drawn in [
                ("model's page", f"#/{name}", "canvas"),
                ("history", f"#/{name}/audit", "main table"),
            ]:
                seconds = fastest(lambda: open_page(place, drawn))  # noqa: B023
                yield Result(f"The console's {what}, {name}", "A page of one line", seconds, bare)
