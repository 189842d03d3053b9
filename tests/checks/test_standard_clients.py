"""Unmodified clients of the Open Inference Protocol, and Prometheus's format."""

import json
import re
import socket
import subprocess
import sys
import urllib.request

import harness
import numpy as np
import pytest

# The two packages register the same messages, so each gets a process of its own.
COLUMNS = """
import csv, json, sys
import numpy as np
address, path = sys.argv[1:]
rows = list(csv.DictReader(open(path)))
columns = {name: ("BYTES", np.array([row[name].encode() for row in rows], object)) for name in rows[0]}
columns["income"] = ("FP64", np.array([[float(row["income"] or "nan")] for row in rows]))
columns["age"] = ("INT64", np.array([int(row["age"]) for row in rows]))
columns["employed"] = ("BOOL", np.array([row["employed"] == "yes" for row in rows]))
"""

TRITON = """
from tritonclient import grpc
client = grpc.InferenceServerClient(address)
assert client.is_server_live() and client.is_server_ready()
assert client.is_model_ready("m") and not client.is_model_ready("absent")
assert client.get_server_metadata().name == "scorenet"
wanted = [tensor.name for tensor in client.get_model_metadata("m").inputs]
inputs = [grpc.InferInput(name, columns[name][1].shape, columns[name][0]) for name in wanted]
for tensor in inputs:
    tensor.set_data_from_numpy(columns[tensor.name()][1])
result = client.infer("m", inputs, "1")
assert result.as_numpy("classes").tolist() == [b"bad", b"good"]
print(json.dumps([result.as_numpy("predict_proba").tolist(), [label.decode() for label in result.as_numpy("predict")]]))
"""

KSERVE = """
import asyncio, kserve
async def main():
    client = kserve.InferenceGRPCClient(address)
    assert await client.is_server_live() and await client.is_model_ready("m")
    inputs = [kserve.InferInput(name, list(values.shape), kind) for name, (kind, values) in columns.items()]
    for tensor in inputs:
        tensor.set_data_from_numpy(columns[tensor.name][1])
    result = await client.infer(kserve.InferRequest("m", inputs))
    labels = [label.decode() for label in result.get_output_by_name("predict").as_numpy()]
    print(json.dumps([result.get_output_by_name("predict_proba").as_numpy().tolist(), labels]))
asyncio.run(main())
"""


TRITON_HTTP = """
from tritonclient import http
client = http.InferenceServerClient(address)
assert client.is_server_live() and client.is_server_ready()
assert client.is_model_ready("m") and not client.is_model_ready("absent")
assert "binary_tensor_data" in client.get_server_metadata()["extensions"]
metadata = client.get_model_metadata("m", "1")
assert metadata["outputs"][0]["shape"] == [-1, 2]
inputs = [http.InferInput(t["name"], columns[t["name"]][1].shape, columns[t["name"]][0]) for t in metadata["inputs"]]
results = []
for is_binary in (lambda i: True, lambda i: False, lambda i: i % 2):
    for i, tensor in enumerate(inputs):
        tensor.set_data_from_numpy(columns[tensor.name()][1], binary_data=is_binary(i))
    outputs = [http.InferRequestedOutput(name, is_binary(i)) for i, name in enumerate(["predict_proba", "predict"])]
    results += [client.infer("m", inputs, outputs=outputs)]
results += [client.infer("m", inputs, "live", request_compression_algorithm=name) for name in ("gzip", "deflate")]
probabilities = results[0].as_numpy("predict_proba")
assert all((result.as_numpy("predict_proba") == probabilities).all() for result in results)
print(json.dumps([probabilities.tolist(), [label.decode() for label in results[0].as_numpy("predict")]]))
"""

KSERVE_HTTP = """
import asyncio, kserve
async def main():
    client, url = kserve.InferenceRESTClient(kserve.RESTConfig(protocol="v2")), f"http://{address}"
    assert await client.is_server_live(url) and await client.is_server_ready(url)
    assert await client.is_model_ready(url, "m") and not await client.is_model_ready(url, "absent")
    inputs = [kserve.InferInput(name, list(values.shape), kind) for name, (kind, values) in columns.items()]
    for i, tensor in enumerate(inputs):
        tensor.set_data_from_numpy(columns[tensor.name][1], binary_data=i % 2)
    result = await client.infer(url, kserve.InferRequest("m", inputs), model_name="m")
    labels = result.get_output_by_name("predict").data
    print(json.dumps([result.get_output_by_name("predict_proba").as_numpy().tolist(), labels]))
asyncio.run(main())
"""

MLSERVER = """
import httpx, json, pandas as pd, sys
from mlserver.codecs import PandasCodec
from mlserver.types import InferenceResponse
request = PandasCodec.encode_request(pd.read_csv(sys.argv[2]), use_bytes=False)
answer = httpx.post(f"http://{sys.argv[1]}/v2/models/m/infer", json=request.model_dump(), trust_env=False)
frame = PandasCodec.decode_response(InferenceResponse.model_validate_json(answer.text))
print(json.dumps([frame[["p_bad", "p_good"]].values.tolist(), frame["predict"].tolist()]))
"""

PROGRAMS = {"triton-grpc": TRITON, "kserve-grpc": KSERVE, "triton-http": TRITON_HTTP, "kserve-http": KSERVE_HTTP}


@pytest.mark.parametrize("client", [*PROGRAMS, "mlserver-http"])
def test_a_standard_client_gets_the_command_lines_answers(server, loans, client):
    python = (
        sys.executable if client in PROGRAMS else harness.own_environment("mlserver", "httpx", "pandas<3") / "python"
    )
    program = COLUMNS + PROGRAMS[client] if client in PROGRAMS else MLSERVER
    address = server.http if client.endswith("http") else server.address
    server.run("train", "m", loans, "--label", "status")
    done = subprocess.run([python, "-c", program, address, loans], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    probabilities, labels = json.loads(done.stdout.splitlines()[-1])
    expected = server.predict("m", loans)
    assert labels == [answer["label"] for answer in expected]
    np.testing.assert_array_equal(
        np.float32(probabilities), np.float32([list(a["probabilities"].values()) for a in expected])
    )


def test_metrics_count_calls_rows_and_drift_under_bounded_labels(tmp_path, loans):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    with harness.Server(tmp_path / "server", "--metrics", address) as server:
        server.run("train", "m", loans, "--label", "status")
        server.run("predict", "m", loans)
        server.attempt("predict", "made-up-name", loans)
        server.run("drift", "m")
        text = (
            urllib.request.build_opener(urllib.request.ProxyHandler({}))
            .open(f"http://{address}/metrics")
            .read()
            .decode()
        )
    values = {name: float(value) for name, value in re.findall(r"^(scorenet\S+) (\S+)$", text, re.MULTILINE)}
    assert values['scorenet_calls_total{code="NOT_FOUND",method="PredictStream"}'] == 1
    assert values['scorenet_call_seconds_count{method="PredictStream"}'] == 2
    assert values["scorenet_scored_rows_total"] == values["scorenet_trained_rows_total"] == 1500
    assert values['scorenet_drift_rows{model="m"}'] == 1500
    assert values['scorenet_drift_psi{model="m",of="worst_field"}'] < 0.01
    assert values["scorenet_trainings_queued"] == 0
    assert values["scorenet_resident_memory_bytes"] > 0
    assert "made-up-name" not in text
