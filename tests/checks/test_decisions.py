"""Recorded decisions, their outcomes and the history, on both databases."""

import concurrent.futures
import contextlib
import itertools
import json
import queue
import random
import re
import sqlite3
import subprocess
import time

import grpc
import harness
import numpy as np
import pandas as pd
import pytest
import scorenet
import stock
import synthetic
from postgres import Postgres
from sklearn import metrics

pytestmark = pytest.mark.filterwarnings("ignore::scorenet.ScorenetWarning")
DAY = 86_400_000_000


@pytest.fixture
def applicants(lender, tmp_path):
    """Scored by version 1, and recorded."""
    path = harness.sample(tmp_path / "applicants.csv", "loans", 3_000, seed=2)
    lender.run("predict", "m", path)
    return path


def test_a_decision_is_what_its_caller_was_told_through_every_interface(lender, loans):
    rows = synthetic.read(loans)[:6]
    rows[0]["home"] = "boat"
    expected = lender.predict("m", synthetic.write(loans, rows), "--explain", "--back-test", "--id", "loan_id")
    assert lender.decisions("m") == [] and lender.json("drift", "m")["rows"] == "0"
    assert "explanation" not in lender.predict("m", synthetic.write(loans, rows[:2]))[0]
    lender.post("/v1/models/m:predict", {"records": rows[2:3]})
    tensors = [{"name": name, "datatype": "BYTES", "shape": [1], "data": [cell]} for name, cell in rows[3].items()]
    lender.post("/v2/models/m/infer", {"inputs": tensors, "parameters": {"back_test": True}})
    lender.post("/v2/models/m/infer", {"inputs": tensors})
    with scorenet.Client(lender.address) as client:
        client.predict("m@1", pd.DataFrame(rows[4:]).set_index("loan_id"))
        assert client.decisions("m", "L0000005")["row"][0] == rows[4]
    recorded = lender.decisions("m")
    assert [{key: decision[key] for key in expected[0]} for decision in recorded] == expected
    assert [decision["row"] for decision in recorded] == rows
    assert abs(pd.Timestamp(recorded[0]["time"]).timestamp() - time.time()) < 60
    assert json.loads(lender.request("GET", "/v1/models/m/decisions?id=L0000001")[1]) == recorded[0]
    assert "warning: home" in lender.run("decisions", "m", "--id", "L0000001")
    assert "L000000" not in lender.log()


def test_a_row_without_an_id_is_refused_and_vectors_bring_theirs(lender, loans):
    rows = synthetic.read(loans)[:2]
    rows[1]["loan_id"] = "NaN"
    assert "row 2 (line 3) has no id" in lender.attempt("predict", "m", synthetic.write(loans, rows)).stderr
    tensors = [{"name": "loan_id", "datatype": "FP32", "shape": [1], "data": [20240001]}]
    assert "loses digits" in lender.request("POST", "/v2/models/m/infer", {"inputs": tensors})[1]["error"]
    unclear = {"inputs": tensors, "parameters": {"back_test": "true"}}
    assert "must be a boolean" in lender.request("POST", "/v2/models/m/infer", unclear)[1]["error"]
    with scorenet.Client(lender.address) as client:
        frame, rounded = pd.DataFrame(rows[:1]), np.float32([20240001])
        for attempt in (
            lambda: client.predict("m", frame.assign(loan_id=rounded)),
            lambda: client.predict("m", frame, ids=rounded),
            lambda: client.predict("m", frame, ids=[2.0**60]),
            lambda: client.forget("m", 2.0**60),
        ):
            with pytest.raises(scorenet.InvalidInput, match="loses digits"):
                attempt()
        assert lender.decisions("m") == []
        client.predict("m", frame.assign(debt_ratio="24,8%"), format={"decimal": "comma"})
        assert client.decisions("m")["formats"][0]["debt_ratio"]["decimal"] == "COMMA"
        client.train("v", [[0, 1], [1, 0]] * 30, [["a"], ["a", "b"]] * 30)
        client.record("v", "id")
        client.predict("v", [[0, 1], [1, 0]], ids=[2**60 + 1, 7.0])
        client.outcomes("v", [{"id": "7.0", "y": ["a", "b"]}, {"id": 2**60 + 1, "y": []}], label="y")
        assert client.decisions("v")[["id", "row", "outcome"]].values.tolist() == [
            [str(2**60 + 1), [0, 1], []],
            ["7", [1, 0], ["a", "b"]],
        ]
        assert client.evaluate("v", recorded=True)["evaluation"]["accuracy"] == 0.5
        assert client.update("v", recorded=True, promote="never").info.training.rows == 2


def test_a_version_from_recorded_vectors_still_checks_their_order(server):
    rows = {"dense": [[0, 1], [1, 0]] * 30, "feature_names": ["a", "b"], "ids": list(map(str, range(60)))}
    server.post("/v1/models/v:train", {"rows": {**rows, "labels": ["no", "yes"] * 30}})
    server.run("record", "v", "--id", "id")
    server.post("/v1/models/v:predict", {"rows": rows})
    outcomes = [{"id": i, "y": ["no", "yes"][i % 2]} for i in range(60)]
    server.post("/v1/models/v:outcomes", {"records": outcomes, "label": "y"})
    server.run("train", "v", "--recorded", "--promote", "always")
    status, answer = server.request("POST", "/v1/models/v@2:predict", {"rows": {**rows, "feature_names": ["b", "a"]}})
    assert status == 400 and '"b"' in answer["error"]


def test_outcomes_are_joined_corrected_and_measured_as_they_were_scored(lender, applicants, tmp_path):
    rows = synthetic.read(applicants)
    lender.sql(f"UPDATE scorenet_decisions SET time = time - {62 * DAY}")
    lender.run("threshold", "m", "--threshold", 0.2)
    lender.run("predict", "m", synthetic.write(tmp_path / "again.csv", rows[2000:]))
    known = [{"Loan": row["loan_id"], "fate": row["status"]} for row in rows[:2500]]
    wrong = [{**row, "fate": "good"} for row in known[::-1]] + [
        {"Loan": "L9", "fate": "bad"},
        {"Loan": "L0002999", "fate": "current"},
    ]
    flags = ["--id", "Loan", "--label", "fate"]
    assert '"current"' in lender.attempt("outcomes", "m", synthetic.write(tmp_path / "o.csv", wrong), *flags).stderr
    assert lender.json("evaluate", "m", "--recorded")["recorded"]["share_without_outcome"] == 1
    added = lender.json("outcomes", "m", tmp_path / "o.csv", *flags, "--label-map", "current=")
    assert added == {"joined": "2500", "unknown": "1", "unknown_ids": ["L9"], "unlabelled": "1"}
    # Scored again once its outcome was known, which must not count.
    lender.run("predict", "m", synthetic.write(tmp_path / "late.csv", rows[:10]))
    lender.run("outcomes", "m", synthetic.write(tmp_path / "o.csv", known), *flags)

    given = [d for d in lender.decisions("m") if d["outcome"]]
    assert sorted((d["id"], d["outcome"]) for d in given) == [tuple(row.values()) for row in known]
    truth, risks = [d["outcome"] == "bad" for d in given], [d["probabilities"]["bad"] for d in given]
    measured = lender.json("evaluate", "m", "--recorded")
    assert measured["evaluation"]["roc_auc"] == pytest.approx(metrics.roc_auc_score(truth, risks))
    assert measured["evaluation"]["accuracy"] == pytest.approx(np.mean([d["label"] == d["outcome"] for d in given]))
    assert measured["recorded"]["share_without_outcome"] == pytest.approx(500 / 3000)
    for key in ("by_version", "by_month"):
        assert [(c["evaluation"]["rows"], c["evaluation"]["unlabelled_rows"]) for c in measured["recorded"][key]] == [
            (2000, 0),
            (500, 500),
        ]
    assert measured["recorded"]["by_month"][1]["value"] == given[-1]["time"][:7]
    assert lender.json("evaluate", "m@2", "--recorded")["evaluation"]["rows"] == 500
    detailed = lender.json("evaluate", "m", "--recorded", "--by", "region", "--against", "m@1")
    assert detailed["comparison"]["log_loss"] == {"value": 0, "low": 0, "high": 0}
    counted = pd.DataFrame([*given, *[d for d in lender.decisions("m@2") if d["id"] > "L0002500"]])
    declined = (counted["label"] == "bad").groupby(counted["row"].str["region"]).mean().to_dict()
    groups = {group["value"]: group["evaluation"] for group in detailed["evaluation"]["groups"]}
    assert {region: e["classes"][0]["selection_rate"] for region, e in groups.items()} == pytest.approx(declined)
    assert sum(e["rows"] for e in groups.values()) == 2500
    assert "no outcome" in lender.run("evaluate", "m", "--recorded", "--by", "age")
    synthetic.write(tmp_path / "o.csv", [known[0], {**known[0], "fate": "good"}, {**known[0], "fate": "bad"}])
    assert "two different outcomes" in lender.attempt("outcomes", "m", tmp_path / "o.csv", *flags).stderr

    margins = {d["id"]: abs(d["probabilities"]["bad"] - 0.5) for d in lender.decisions("m@2") if d["id"] > "L0002500"}
    assert [d["id"] for d in lender.decisions("m", "--uncertain", 5)] == sorted(margins, key=margins.get)[:5]


def test_training_on_the_recorded_rows_is_training_on_their_file(lender, applicants):
    lender.run("train", "m", applicants, "--label-map", "bad=good,good=bad", "--promote", "always")
    assert "has an outcome" in lender.attempt("train", "m", "--recorded").stderr
    lender.run("outcomes", "m", applicants)
    assert lender.json("train", "m", "--recorded")["info"]["training"]["rows"] == 3000
    scores = [
        [answer["probabilities"] for answer in lender.predict(ref, applicants, "--back-test")] for ref in ("m@2", "m@3")
    ]
    assert scores[0] == scores[1]
    assert lender.json("update", "m", "--recorded", "--promote", "never")["info"]["training"]["rows"] == 3000


def test_decisions_protect_their_version_and_expire(lender, applicants, loans):
    for _ in range(3):
        lender.run("train", "m", loans)
    assert lender.json("prune", "m", "--keep", 1) == {"deleted": [2, 3]}
    for reference in ("m@1", "m"):
        assert "has recorded decisions" in lender.attempt("delete", reference).stderr
    lender.run("outcomes", "m", applicants)
    measures = lender.json("evaluate", "m@1", "--recorded")
    lender.run("delete", "m@1", "--force")
    assert lender.json("evaluate", "m@1", "--recorded") == measures
    assert len(lender.decisions("m@1")) == 3000
    lender.run("predict", "m", synthetic.write(loans, synthetic.read(loans)[:5]))
    lender.sql(f"UPDATE scorenet_decisions SET time = time - {31 * DAY} WHERE version = 1")
    lender.run("record", "m", "--off")
    assert not lender.json("record", "m", "--keep-days", 30)["records"]
    lender.run("predict", "m", loans)
    assert len(lender.decisions("m")) == 5
    lender.restart()
    assert harness.eventually(lambda: lender.sql("SELECT count(*) FROM scorenet_decisions") == "5")
    lender.run("delete", "m", "--force")
    assert lender.sql("SELECT count(*) FROM scorenet_decisions") == "0"


def test_the_history_outlives_the_model_and_all_is_in_the_backup(lender, applicants, tmp_path):
    lender.run("outcomes", "m", applicants, "--note", "March")
    lender.run("update", "m", applicants, "--promote", "never", "--note", "a\tb 'c'")
    lender.run("split", "m@2", "--share", 0.25)
    lender.run("backup", "-o", tmp_path / "backup")
    for database in (contextlib.nullcontext(), Postgres()):
        with database as other:
            flags = ["--database", other.url] if other else []
            subprocess.run(
                ["scorenet-server", "--data-dir", tmp_path / "copy/data", *flags, "--restore", tmp_path / "backup"],
                check=True,
            )
            with harness.Server(tmp_path / "copy", *flags) as copy:
                for command in ("history", "decisions", "record"):
                    assert copy.run(command, "m", "--json") == lender.run(command, "m", "--json")
    assert lender.attempt("promote", "m@2", "--from", 9).returncode == 1
    for words in (["promote", "m@2"], ["forget", "m", "--id", "L0000007"], ["delete", "m", "--force"]):
        lender.run(*words, "--note", words[0])
    changes = lender.json("history", "m")["changes"][::-1]
    assert [(change["action"], change["note"]) for change in changes] == [
        ("train", ""),
        ("record", ""),
        ("outcomes", "March"),
        ("update", "a\tb 'c'"),
        ("split", ""),
        ("promote", "promote"),
        ("forget", "forget"),
        ("delete", "delete"),
        ("delete", "delete"),
    ]
    assert changes[2]["what"].startswith("joined 3000 of 3000") and "ended the split with 2" in changes[5]["what"]
    assert all("127.0.0.1" in change["who"] for change in changes) and "L0000007" not in str(changes)


def test_erased_ids_are_gone_from_sqlites_files(server, loans):
    server.run("train", "m", loans, "--label", "status", "--no-trees")
    server.run("record", "m", "--id", "loan_id")
    dice = random.Random(1)
    frame = pd.concat([pd.read_csv(loans)] * 8)
    frame["loan_id"] = [f"ID{dice.randrange(10**12):012}" for _ in range(len(frame))]
    with scorenet.Client(server.address) as client:
        # Random ids and growing rows make SQLite rearrange its pages, which leaves copies behind.
        client.predict("m", frame)
        client.outcomes("m", frame.sample(frac=1, random_state=1))
        erased = frame["loan_id"][:1200].tolist()
        assert [client.forget("m", each) for each in [*erased, "unknown"]] == [1] * len(erased) + [0]
    stored = b"".join(path.read_bytes() for path in (server.folder / "data").iterdir())
    assert set(frame["loan_id"]) - {found.decode() for found in re.findall(rb"ID\d{12}", stored)} == set(erased)
    with contextlib.closing(sqlite3.connect(server.folder / "data/scorenet.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_decision_that_cannot_be_stored_is_not_answered(tmp_path, loans):
    with Postgres() as database, harness.Server(tmp_path / "server", "--database", database.url) as server:
        server.run("train", "m", loans, "--label", "status")
        server.run("record", "m", "--id", "loan_id")
        database.crash()
        refused = server.attempt("predict", "m", loans)
        assert refused.stdout == "" and "could not be recorded" in refused.stderr
        assert server.predict("m", loans, "--back-test")
        database.start()
        assert harness.eventually(lambda: server.attempt("predict", "m", loans).returncode == 0)


def test_kills_under_load_lose_no_answered_decision_and_each_replays(server, loans):
    server.run("train", "m", loans, "--label", "status")
    server.run("train", "m", loans, "--hidden", 8, "--promote", "never")
    server.run("record", "m", "--id", "loan_id")
    server.run("split", "m@2", "--share", 0.3)
    rows, dice, answered = synthetic.read(loans), random.Random(1), {}

    def load(name):
        stub = stock.stub(server.address)
        with contextlib.suppress(grpc.RpcError):
            for number in itertools.count():
                request = stock.messages().PredictRequest(model="m")
                request.rows.records.add().update({**dice.choice(rows), "loan_id": f"{name}-{number}"})
                answer = stub.Predict(request, timeout=30)
                answered[f"{name}-{number}"] = (answer.version, answer.probabilities[0])

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        for kill in range(200):
            before = len(answered)
            callers = [pool.submit(load, f"{kill}-{caller}") for caller in range(8)]
            while len(answered) == before and not callers[0].done():
                time.sleep(0.001)
            time.sleep(dice.random() / 50)
            server.__exit__()
            for caller in callers:
                caller.result()
            server.__enter__()
    recorded = {decision["id"]: decision for decision in server.decisions("m")}
    assert len(answered) > 1000
    assert {
        each: (recorded[each]["version"], np.float32(recorded[each]["probabilities"]["bad"])) for each in answered
    } == answered
    for version in (1, 2):
        own = [decision for decision in recorded.values() if decision["version"] == version]
        replayed = server.post(
            f"/v1/models/m@{version}:predict", {"records": [d["row"] for d in own], "back_test": True}
        )
        assert [answer["probabilities"] for answer in replayed["predictions"]] == [d["probabilities"] for d in own]


def test_a_version_is_not_judged_on_the_decisions_that_it_learned_from(lender, applicants, tmp_path):
    lender.run("outcomes", "m", applicants)
    lender.run("train", "m", "--recorded", "--promote", "never")
    rows = [{**row, "loan_id": "new" + row["loan_id"]} for row in synthetic.read(applicants)[:100]]
    lender.run("update", "m@2", later := synthetic.write(tmp_path / "later.csv", rows), "--promote", "never")
    assert "only later ones can judge it" in lender.attempt("evaluate", "m", "--recorded", "--against", "m@3").stderr
    lender.run("predict", "m", later)
    lender.run("outcomes", "m", later)
    assert lender.json("evaluate", "m", "--recorded", "--against", "m@2")["against"]["evaluation"]["rows"] == 100


def test_an_open_stream_follows_the_policy(lender, loans):
    lender.run("train", "m", loans, "--promote", "never")
    lender.run("split", "m@2", "--share", 0.5)
    requests = queue.SimpleQueue()
    answers = stock.stub(lender.address).PredictStream(iter(requests.get, None))

    def ask(model=""):
        request = stock.messages().PredictRequest(model=model)
        for row in synthetic.read(loans)[:50]:
            request.rows.records.add().update(row)
        requests.put(request)
        return next(answers)

    assert set(ask("m").row_versions) == {1, 2}
    lender.run("split", "m", "--off")
    assert not ask().row_versions and len(lender.decisions("m")) == 100
    lender.run("delete", "m", "--force")
    with pytest.raises(grpc.RpcError, match="could not be recorded"):
        ask()
    requests.put(None)
