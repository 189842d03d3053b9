"""The JSON API: its calls, its answers beside the other interfaces', and its description."""

import gzip
import json
import subprocess
import sys

import pytest
import synthetic

PREDICT = "/v1/models/m:predict"


@pytest.fixture
def records(server, loans):
    server.run("train", "m", loans, "--label", "status", "--positive", "bad", "--scorecard", "600,50,20")
    return synthetic.read(loans)


def test_predictions_are_those_that_the_command_line_prints(server, loans, records):
    records[1]["home"] = "boat"
    expected = server.predict("m", synthetic.write(loans, records), "--explain")
    assert expected[1]["warnings"]
    assert server.post(PREDICT, {"records": records, "explain": True}) == {"version": 1, "predictions": expected}
    assert (
        server.post("/v1/models/m%401:predict?explain=true", {"rows": {"records": records[1:2]}})["predictions"]
        == expected[1:2]
    )
    packed = gzip.compress(json.dumps({"records": records, "explain": True}).encode())
    assert server.post(PREDICT, packed, Content_Encoding="gzip")["predictions"] == expected
    chunks = iter([b'{"records": ', json.dumps(records[:2]).encode(), b', "explain": true}'])
    assert server.post(PREDICT, chunks)["predictions"] == expected[:2]


def test_json_values_keep_their_meaning(server, model):
    # Neighbours that one double stands for.
    rows = synthetic.risky("account", synthetic.one_of([2**60, 2**60 + 1], 2**60))
    for row in rows[::3]:
        row |= {"income": None, "shops": {"a": 1.5}, "owner": True}
    server.post(
        "/v1/models/m:train", {"records": rows, "settings": {"label": "status", "types": {"account": "CATEGORY"}}}
    )
    asked = [{"account": 2**60, "income": float("nan")}, {"Income": 30_000, "ACCOUNT": 2**60 + 1, "owner": True}]
    answers = server.post(PREDICT, {"records": asked})["predictions"]
    assert [answer["label"] for answer in answers] == ["bad", "good"]
    assert answers == model.predict(asked, name="rows.jsonl")
    assert server.post("/v1/models/m:update", {"records": [{**asked[0], "status": "bad"}], "note": "annulled"})


def test_every_call_has_a_route(server, tmp_path):
    rows = {"dense": [[0.0], [1.0]] * 20, "labels": ["no", "yes"] * 20}
    assert server.post("/v1/models/m:train", {"rows": rows})["live"]
    assert server.post("/v1/models/m:update", {"rows": rows})["version"] == 2
    assert server.post("/v1/models/m:threshold", {"threshold": 0.4, "positive": "yes"})["version"] == 3
    assert server.post("/v1/models/m:evaluate", {"rows": rows})["evaluation"]["accuracy"] == 1
    assert server.post("/v1/models/m@1:promote", {"alias": "old"})["version"] == 1
    answer = server.post(PREDICT, {"dense": [[1]]})
    assert answer["predictions"][0]["label"] == "yes"
    assert server.request("GET", "/v1/models/m@old") == (200, server.json("show", "m@old"))
    assert server.request("GET", "/v1/models/m/drift?hours=2") == (200, server.json("drift", "m", "--hours", 2))
    page = server.request("GET", "/v1/models/m/versions?page_size=2")[1]
    assert [version["version"] for version in page["versions"]] == [3, 2] and page["next_page_token"]
    exported = server.request("GET", "/v1/models/m:export")[1]
    assert not server.post("/v1/models/copy:import?promotion=NEVER", exported, Content_Type="application/octet-stream")[
        "live"
    ]
    assert (
        server.post("/v1/models/copy@1:predict", {"dense": [[1]]})["predictions"][0]["probabilities"]
        == answer["predictions"][0]["probabilities"]
    )
    (tmp_path / "backup").write_bytes(server.request("GET", "/v1/backup")[1])
    subprocess.run(["scorenet-server", "--data-dir", tmp_path / "new", "--restore", tmp_path / "backup"], check=True)
    assert server.request("DELETE", "/v1/models/m/versions/1")[0] == 409
    for path in ["m/aliases/old", "m/versions/1", "copy"]:
        assert server.request("DELETE", f"/v1/models/{path}") == (200, {})
    assert server.post("/v1/models/m:prune", {"keep": 1}) == {"deleted": [2]}
    assert server.request("GET", "/v1/models")[1]["models"] == [{"name": "m", "versions": 1, "aliases": {"live": 3}}]

    from scorenet.v1 import scorenet_pb2

    paths = server.request("GET", "/openapi.json")[1]["paths"]
    described = {operation["operationId"] for path in paths.values() for operation in path.values()}
    methods = scorenet_pb2.DESCRIPTOR.services_by_name["Scorenet"].methods
    assert {method.name.removesuffix("Stream") for method in methods} <= described


def test_a_large_file_is_imported_in_pieces(server):
    rows = {"sparse": [{"indices": list(range(at, 60_000, 40))} for at in range(40)], "labels": ["a", "b"] * 20}
    server.post("/v1/models/m:train", {"rows": rows, "settings": {"hidden": {"units": [32]}, "epochs": 1}})
    exported = server.request("GET", "/v1/models/m:export")[1]
    assert len(exported) > 3 << 20
    assert server.post("/v1/models/copy:import", exported, Content_Type="application/octet-stream")["live"]


def test_errors_are_json_with_the_right_status(server, records):
    for status, words, verb, path, body in [
        (404, 'no model "absent"', "POST", "/v1/models/absent:predict", {"records": records[:1]}),
        (404, "nothing at", "GET", "/v3", None),
        (405, "takes POST", "GET", PREDICT, None),
        (
            400,
            'row 2, field "income"',
            "POST",
            PREDICT,
            {"records": [records[0], {**records[0], "income": "about 5k"}]},
        ),
        (400, "income", "POST", PREDICT, {"records": [{k: v for k, v in records[0].items() if k != "income"}]}),
        (400, "given twice", "POST", PREDICT, b'{"records": [{"age": 1, "age": 2}]}'),
        (400, "list of objects", "POST", PREDICT, {"records": records[0]}),
        (400, "explan", "POST", PREDICT, {"records": records[:1], "explan": True}),
        (400, "the path names", "POST", PREDICT, {"records": records[:1], "model": "other"}),
        (400, "not JSON", "POST", PREDICT, b'{"records": ['),
        (400, "not JSON", "POST", PREDICT, b'{"records": [{"a": "\xff"}]}'),
        (400, "nested", "POST", PREDICT, b'{"records": ' + b"[" * 100_000 + b"]" * 100_000 + b"}"),
        (400, "NaN", "POST", "/v1/models/m:threshold", {"threshold": float("nan")}),
        (400, "no rows", "POST", PREDICT, {}),
        (400, "hours", "GET", "/v1/models/m/drift?hours=soon", None),
        (400, "name", "DELETE", "/v1/models/m@1", None),
        (409, "expected", "POST", "/v1/models/m@1:promote", {"expected_version": 7}),
    ]:
        answered, answer = server.request(verb, path, body)
        assert (answered, words in answer["error"], answer["code"].isupper()) == (status, True, True), answer


def test_schemathesis_finds_the_description_true(server, tmp_path):
    for name in ("loans", "0"):
        server.post(f"/v1/models/{name}:train", {"rows": {"dense": [[0], [1]], "labels": ["no", "yes"]}})
    # No schema can say that rows must suit the model.
    unsayable = "positive_data_acceptance"
    flags = ["--exclude-checks", unsayable, "--max-examples", "20", "--seed", "1", "--generation-database", "none"]
    command = [f"{sys.prefix}/bin/schemathesis", "run", f"http://{server.http}/openapi.json", *flags]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-6000:]
