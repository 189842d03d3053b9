"""Recording beside not recording and beside plain inserts, and a store of ten million decisions."""

import contextlib
import re
import sqlite3
import subprocess
import time
import urllib.request

import harness
import pandas as pd
import scorenet
from common import Result, Results, column_rows, fastest, megabytes, request_file, serving
from rpc import saturated


def start_recording(server: harness.Server) -> None:
    """The models "m", which records, and "plain", which does not."""
    history = harness.sample(server.folder / "history.csv", "loans", 20_000)
    for name in ("m", "plain"):
        server.run("train", name, history, "--label", "status", "--positive", "bad")
    server.run("record", "m", "--id", "loan_id")


def recording() -> Results:
    with serving() as server:
        start_recording(server)
        path = harness.sample(server.folder / "loans.csv", "loans", 200_000, seed=2)
        row = column_rows(pd.read_csv(path, nrows=1))
        calls = [
            (server.address, "/scorenet.v1.Scorenet/Predict", request_file(server, name, row).read_bytes())
            for name in ("m", "plain")
        ]
        recorded, plain = saturated(server.folder, calls)
        yield Result("Recording, 64 calls in flight", "Not recording", recorded, plain)

    with serving(threads=2) as server:
        start_recording(server)
        path = harness.sample(server.folder / "loans.csv", "loans", 200_000, seed=2)
        ours = fastest(
            lambda: subprocess.run(server.command("predict", "m", path), stdout=subprocess.DEVNULL, check=True), 1
        )
        with contextlib.closing(sqlite3.connect(server.folder / "plain.db")) as copy:
            # The rows come from memory, so that neither Python nor a second file is timed.
            copy.execute("ATTACH ? AS server", [str(server.folder / "data/scorenet.db")])
            schema = copy.execute(
                "SELECT sql FROM server.sqlite_schema WHERE tbl_name = 'scorenet_decisions' AND sql NOTNULL"
            ).fetchall()
            copy.execute("ATTACH ':memory:' AS source")
            copy.executescript("CREATE TABLE source.rows AS SELECT * FROM scorenet_decisions; DETACH server")
            copy.executescript(
                ";".join(["PRAGMA main.journal_mode = WAL", "PRAGMA synchronous = FULL", *(sql for (sql,) in schema)])
            )
            start = time.perf_counter()
            for at in range(0, 200_000, 2048):
                with copy:
                    copy.execute(
                        "INSERT INTO scorenet_decisions SELECT * FROM rows WHERE rowid > ?1 AND rowid <= ?1 + 2048",
                        [at],
                    )
            theirs = time.perf_counter() - start
        yield Result("Recording, 200,000 loans from a file", "Batched inserts of the same rows", ours, theirs)


def ten_million() -> Results:
    with (
        serving(2, harness.BIN, "--metrics", metrics := harness.free_address()) as server,
        scorenet.Client(server.address) as client,
    ):
        start_recording(server)
        frame = pd.read_csv(harness.sample(server.folder / "loans.csv", "loans", 1_000_000, seed=2))
        finding = []
        for million in range(10):
            named = frame.assign(loan_id=f"{million}" + frame["loan_id"])
            client.predict("m", named)
            client.outcomes("m", named[["loan_id", "status"]])
            ids = "0" + frame["loan_id"].sample(300, random_state=million)
            paths = [f"/v1/models/m/decisions?id={each}" for each in ids]
            finding.append(fastest(lambda paths=paths: [server.request("GET", path) for path in paths], 1) / len(paths))  # type: ignore[misc]
        yield Result("Finding an id among ten million decisions", "Among a million", finding[-1], finding[0])

        server.restart()
        before, reserved = megabytes(server.process.pid, "VmRSS"), 0.0
        start = time.perf_counter()
        with subprocess.Popen(server.command("evaluate", "m", "--recorded"), stdout=subprocess.DEVNULL) as evaluating:
            while evaluating.poll() is None:
                text = (
                    urllib.request.build_opener(urllib.request.ProxyHandler({}))
                    .open(f"http://{metrics}/metrics")
                    .read()
                    .decode()
                )
                reserved = max(
                    reserved, float(re.findall(r"^scorenet_reserved_memory_bytes (.+)", text, re.MULTILINE)[0]) / 1e6
                )
                time.sleep(0.2)
        assert evaluating.returncode == 0
        work = f"`evaluate --recorded` of ten million, in {time.perf_counter() - start:.0f} s"
        yield Result(work, "What it reserved", megabytes(server.process.pid, "VmHWM") - before, reserved, "MB")
