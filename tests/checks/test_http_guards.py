"""What the HTTP port refuses, and how it stops."""

import concurrent.futures
import contextlib
import gzip
import http.client
import json
import pathlib
import signal
import socket
import ssl
import subprocess
import time

import harness
import pytest
import synthetic

ADMIN, PREDICTOR = "admin-token-of-the-test", "predict-token-of-the-test"
TINY = {"rows": {"dense": [[0], [1]], "labels": ["no", "yes"]}}
ENDLESS = {**TINY, "settings": {"hidden": {"units": [2000, 2000]}, "epochs": 100_000, "patience": 0}}


def connect(server):
    host, port = server.http.split(":")
    return socket.create_connection((host, int(port)), timeout=30)


def head(path, length, *more):
    lines = [
        f"POST {path} HTTP/1.1",
        "Host: localhost",
        "Content-Type: application/json",
        f"Content-Length: {length}",
        *more,
    ]
    return "".join(f"{line}\r\n" for line in [*lines, ""]).encode()


def all_of(connection):
    received = b""
    with contextlib.suppress(ConnectionResetError):
        while piece := connection.recv(1 << 16):
            received += piece
    return received


def test_every_route_needs_its_role(tmp_path):
    with harness.Server(tmp_path, *harness.HTTP, "--admin-token", ADMIN, "--predict-token", PREDICTOR) as server:
        for path in ["/", "/healthz", "/static/console.js"]:
            assert server.request("GET", path)[0] == 200
        for path, operations in server.request("GET", "/openapi.json")[1]["paths"].items():
            for verb, operation in operations.items():
                call = (verb.upper(), path.format(model="m", version=1, alias="a"), {} if verb == "post" else None)
                is_open = operation["operationId"].startswith(
                    ("Predict", "ListModels", "ListVersions", "Get", "Server", "Model")
                )
                assert server.request(*call)[0] == server.request(*call, Authorization="Bearer wrong")[0] == 401
                assert (server.request(*call, Authorization=f"Bearer {PREDICTOR}")[0] != 403) == is_open, call
                assert server.request(*call, Authorization=f"Bearer {ADMIN}")[0] in (200, 400, 404)
        server.post("/v1/models/m:train", TINY, Authorization=f"Bearer {ADMIN}")
        assert 'stored m@1, live, by token "admin" at 127.0.0.1:' in server.log()


def test_http_off_loopback_needs_tls_and_tokens(tmp_path):
    done = subprocess.run(
        ["scorenet-server", "--data-dir", tmp_path, "--http", "0.0.0.0:0"], capture_output=True, text=True, timeout=30
    )
    assert done.returncode == 1 and "refusing to listen on 0.0.0.0:0" in done.stderr


def test_a_client_certificate_gets_its_role(tmp_path):
    def identity(name, *signing):
        files = ["-keyout", tmp_path / f"{name}.key", "-out", tmp_path / f"{name}.pem"]
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"]
        names = ["-subj", f"/CN={name}", "-addext", f"subjectAltName=IP:127.0.0.1,DNS:{name}.internal"]
        subprocess.run(["openssl", "req", "-x509", *key, *files, *names, *signing], check=True, capture_output=True)
        return files[3], files[1]

    ca, ca_key = identity("ca")
    own, trainer, other = (identity(name, "-CA", ca, "-CAkey", ca_key) for name in ("server", "trainer", "other"))
    (tmp_path / "tokens").write_text("admin certificate:trainer.internal\n")
    flags = ["--tls-cert", own[0], "--tls-key", own[1], "--tls-client-ca", ca, "--tokens-file", tmp_path / "tokens"]
    with harness.Server(tmp_path, *harness.HTTP, *map(str, flags)) as server:

        def status(client):
            context = ssl.create_default_context(cafile=ca)
            if client:
                context.load_cert_chain(*client)
            with contextlib.closing(http.client.HTTPSConnection(server.http, context=context)) as connection:
                connection.request("POST", "/v1/models/m:train", json.dumps(TINY), {"Content-Type": "application/json"})
                return connection.getresponse().status

        assert [status(client) for client in (None, other, trainer)] == [401, 403, 200]
        with pytest.raises(OSError):
            status(identity("trainer"))


def test_another_sites_page_is_refused(tmp_path):
    with harness.Server(tmp_path, *harness.HTTP, "--http-hosts", "scores.test") as server:

        def status(**headers):
            return server.request("POST", "/v1/models/m:train", TINY, **headers)[0]

        assert status(Host="rebound.test:80") == status(Host="rebound.test", Origin="http://rebound.test") == 403
        assert status(Origin="http://other.test") == status(Origin="null") == status(Origin="http://127.0.0.1:1") == 403
        assert status(Content_Type="text/plain") == status(Content_Type="application/x-www-form-urlencoded") == 415
        assert server.request("GET", "/v1/backup", Sec_Fetch_Site="cross-site")[0] == 403
        assert server.json("list")["models"] == []
        assert status(Origin=f"http://{server.http}") == status(Host="localhost:1") == status(Host="Scores.test") == 200


def test_sizes_are_bounded(tmp_path):
    with harness.Server(tmp_path, *harness.HTTP, "--memory-mb", "128") as server:
        assert server.request("GET", "/", Filler="x" * 40_000)[0] == 431
        with connect(server) as connection:
            connection.sendall(b"GET / HTTP/1.1\r\nX-")
            for _ in range(20):
                connection.sendall(b"a: " + b"v" * 4_000 + b"\r\nX-")
                time.sleep(0.01)
            assert all_of(connection).startswith(b"HTTP/1.1 431")
        with connect(server) as connection:
            connection.sendall(head("/v1/models/m:predict", 10**12, "Expect: 100-continue"))
            assert all_of(connection).startswith(b"HTTP/1.1 413")
        assert server.request("POST", "/v1/models/m:train", iter([b" " * (1 << 20)] * 8))[0] == 413
        assert (
            server.request("POST", "/v1/models/m:predict", gzip.compress(b" " * (100 << 20)), Content_Encoding="gzip")[
                0
            ]
            == 413
        )
        unlike = {"records": [{f"field{i}": 1} for i in range(9_000)]}
        assert "absent from most rows" in server.request("POST", "/v1/models/m:predict", unlike)[1]["error"]
        with connect(server) as connection:
            connection.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
            assert b"does not serve gRPC" in all_of(connection)
        assert server.post("/v1/models/m:train", TINY)["live"]


def test_idle_and_slow_callers_are_cleared_and_lock_no_one_out(tmp_path):
    launcher = ["prlimit", "--nofile=300"]
    with (
        harness.Server(tmp_path, *harness.HTTP, "--stall-seconds", "1", launcher=launcher) as server,
        contextlib.ExitStack() as stack,
    ):
        # They all arrive at once.
        server.process.send_signal(signal.SIGSTOP)
        idle = [stack.enter_context(connect(server)) for _ in range(450)]
        server.process.send_signal(signal.SIGCONT)
        assert server.post("/v1/models/m:train", TINY)["live"]
        assert [all_of(connection) for connection in idle] == [b""] * 450
        # The kernel's table of descriptors doubles when it is full, and never shrinks.
        assert "FDSize:\t256\n" in pathlib.Path(f"/proc/{server.process.pid}/status").read_text()
        for start in (b"GET / HTTP/1.1\r\nFiller: ", head("/v1/models/m:train", 10_000)):
            slow = stack.enter_context(connect(server))
            slow.sendall(start)
            with pytest.raises(OSError):
                for _ in range(300):
                    slow.sendall(b" ")
                    time.sleep(0.1)


def test_pipelined_requests_are_answered_in_order(server):
    server.post("/v1/models/m:train", TINY)
    bodies = [json.dumps({"dense": [[i % 2]] * (5_000 if i == 3 else 1)}).encode() for i in range(8)]
    with connect(server) as connection, concurrent.futures.ThreadPoolExecutor() as pool:
        answers = pool.submit(all_of, connection)
        connection.sendall(b"".join(head("/v1/models/m:predict", len(body)) + body for body in bodies))
        connection.sendall(b"GET /healthz HTTP/1.0\r\nHost: localhost\r\n\r\n")
        firsts = [part.split(b'"')[0] for part in answers.result().split(b'"predictions": [{"label": "')[1:]]
    assert firsts == [b"no", b"yes"] * 4


def test_a_training_whose_caller_leaves_stops_and_is_counted(tmp_path):
    metrics = harness.free_address()
    with harness.Server(tmp_path, *harness.HTTP, "--metrics", metrics) as server:
        api, server.http = server.http, metrics
        body = json.dumps(ENDLESS).encode()
        with socket.create_connection(("127.0.0.1", int(api.split(":")[1]))) as connection:
            connection.sendall(head("/v1/models/m:train", len(body)) + body)
            assert harness.eventually(lambda: b"scorenet_trainings_running 1" in server.request("GET", "/metrics")[1])
        assert harness.eventually(
            lambda: b'{code="CANCELLED",method="Train"} 1' in server.request("GET", "/metrics")[1]
        )
        assert [server.request("GET", path)[0] for path in ("/healthz", "/v1/models")] == [200, 404]
        assert server.json("list")["models"] == []


def test_a_stop_lets_calls_finish_and_ends_those_that_do_not(tmp_path, loans):
    with harness.Server(tmp_path / "server", *harness.HTTP, "--stop-seconds", "5") as server:
        body = json.dumps({"records": synthetic.read(loans)[:100], "settings": {"label": "status"}}).encode()
        with connect(server) as short, connect(server) as stalled, connect(server):
            for connection in (short, stalled):
                connection.sendall(head("/v1/models/m:train", len(body), "Expect: 100-continue"))
                assert connection.recv(100).startswith(b"HTTP/1.1 100")
            server.process.terminate()
            assert harness.eventually(lambda: server.request("GET", "/healthz")[0] == 503)
            assert server.request("POST", "/v1/models/other:train", TINY)[0] == 503
            short.sendall(body)
            assert all_of(short).startswith(b"HTTP/1.1 200")
            assert server.process.wait(30) == 0
