"""A server among the things that surround it: its database, a pooler, probes, scrapers and stock clients."""

import contextlib
import http.client
import pathlib
import signal
import socket
import subprocess
import time

import grpc
import harness
import postgres
import pytest
import stock
from postgres import Postgres


def scrape(address):
    connection = http.client.HTTPConnection(address, timeout=5)
    connection.request("GET", "/metrics")
    return connection.getresponse().read().decode()


def test_live_models_go_on_while_the_database_is_frozen(tmp_path):
    metrics = harness.free_address()
    with Postgres() as database, harness.Server(tmp_path, "--database", database.url, "--metrics", metrics) as server:
        client = stock.stub(server.address)
        for percent in (20, 40):
            stock.train_rate(client, "m", percent)
        server.restart()
        database.signal(signal.SIGSTOP)
        try:
            client = stock.stub(server.address)
            stuck = [client.Predict.future(stock.ask("m@1", 20_000), timeout=30) for _ in range(8)]
            change = client.SetAlias.future(stock.messages().SetAliasRequest(model="m@1"))
            assert client.Predict(stock.ask("m", 20_000), timeout=2).version == 2
            assert harness.eventually(lambda: "scorenet_database_up 0" in scrape(metrics), 10)
            assert {call.code() for call in stuck} == {grpc.StatusCode.UNAVAILABLE}
            server.process.terminate()
            assert server.process.wait(15) == 0
            assert change.code() == grpc.StatusCode.UNAVAILABLE
        finally:
            database.signal(signal.SIGCONT)


def test_a_change_whose_deadline_passes_while_it_waits_leaves_nothing(tmp_path, loans):
    with Postgres() as database, harness.Server(tmp_path, "--database", database.url) as server:
        server.run("train", "m", loans, "--label", "status")
        hold = "BEGIN; UPDATE scorenet_state SET revision = revision; SELECT pg_sleep(3); COMMIT"
        with subprocess.Popen([postgres.program("psql"), database.url, "-qc", hold], stdout=subprocess.DEVNULL):
            assert harness.eventually(
                lambda: database.sql("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
            )
            assert "DEADLINE_EXCEEDED" in server.attempt("--timeout", "1", "train", "m", loans).stderr
        assert server.json("train", "m", loans)["version"] == 2


def test_a_role_without_ddl_rights_works_through_pgbouncer_and_leaves_no_setting(tmp_path, loans):
    with Postgres() as database, contextlib.ExitStack() as stack:
        with harness.Server(tmp_path, "--database", database.url):
            pass
        database.sql(
            "CREATE ROLE app LOGIN; GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO app"
        )
        folder = pathlib.Path(database.folder)
        (folder / "users").write_text('"app" ""\n')
        (folder / "pool.ini").write_text(
            f"[databases]\npostgres = host={folder}\n[pgbouncer]\nunix_socket_dir = {folder}\nlisten_port = 6432\n"
            f"auth_type = trust\nauth_file = {folder}/users\npool_mode = transaction\ndefault_pool_size = 1\n"
        )
        pooler = subprocess.Popen(["/usr/sbin/pgbouncer", "-q", folder / "pool.ini"], user=postgres.USER)
        stack.callback(pooler.kill)
        assert harness.eventually((folder / ".s.PGSQL.6432").exists)
        url = f"postgresql:///postgres?user=app&host={folder}&port=6432"
        with harness.Server(tmp_path, "--database", url) as server:
            for command in ("train", "update"):
                server.run(command, "m", loans, "--label", "status")
            server.run("backup", "-o", tmp_path / "backup")
            server.run("delete", "m@1")
        show = [postgres.program("psql"), url, "-Atc", "SHOW idle_in_transaction_session_timeout"]
        assert subprocess.check_output(show, text=True).strip() == "0"


@pytest.mark.parametrize("password", ["a@plum:pear", "a/plum:pear", "a@plum,pear", "plum:pear@"])
def test_no_part_of_a_database_password_is_logged(tmp_path, password):
    with pytest.raises(RuntimeError) as refusal:
        harness.Server(tmp_path, "--database", f"postgresql://user:{password}@127.0.0.1:1/db").__enter__()
    assert "plum" not in str(refusal.value) and "pear" not in str(refusal.value)


@pytest.mark.parametrize("host", ["127.0.0.1", "::1"])
def test_idle_connections_do_not_block_a_scrape(tmp_path, host):
    try:
        socket.create_server((host, 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError:
        pytest.skip("this machine has no IPv6")
    port = int(harness.free_address().split(":")[1])
    address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    with harness.Server(tmp_path, "--metrics", address), contextlib.ExitStack() as stack:
        for _ in range(100):
            stack.enter_context(socket.create_connection((host, port)))
        assert "scorenet_shed_total 0" in scrape(address)


def test_health_knows_the_inference_service(server):
    name = b"inference.GRPCInferenceService"
    check = grpc.insecure_channel(server.address).unary_unary("/grpc.health.v1.Health/Check")
    assert check(bytes([10, len(name)]) + name) == b"\x08\x01"


def test_a_client_that_pings_while_idle_keeps_its_connection(server):
    """gRPC forgives two pings that come too soon. These use both up, so that the last must be an allowed one."""
    settings, settings_ack = bytes([0, 0, 0, 4, 0, 0, 0, 0, 0]), bytes([0, 0, 0, 4, 1, 0, 0, 0, 0])
    host, port = server.address.split(":")
    with socket.create_connection((host, port), timeout=2) as raw, raw.makefile("rb") as frames:
        raw.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + settings + settings_ack)
        for pause in (0, 0, 0, 5.5):
            time.sleep(pause)
            raw.sendall(bytes([0, 0, 8, 6, 0, 0, 0, 0, 0]) + bytes(8))
        kinds = []
        with contextlib.suppress(TimeoutError):
            while header := frames.read(9):
                kinds.append(header[3])
                frames.read(int.from_bytes(header[:3]))
    ping, go_away = 6, 7
    assert kinds.count(ping) >= 4 and go_away not in kinds


def test_clients_are_asked_to_reconnect_but_a_long_training_goes_on(tmp_path, loans):
    with harness.Server(tmp_path, "--reconnect-seconds", "1") as server:
        client = stock.stub(server.address)
        for _ in range(2):
            stock.train_rate(client, "m", 30)
            time.sleep(1.5)
        assert len({line.split(" at ")[1] for line in server.log().splitlines() if "stored m@" in line}) == 2
        command = server.command("train", "slow", "-", "--label", "status")
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as training:
            training.stdin.write(harness.sample(tmp_path / "many.csv", "loans", 40_000).read_bytes())
            time.sleep(3)
        assert training.returncode == 0


def test_small_jobs_pass_two_long_trainings(tmp_path, loans):
    metrics = harness.free_address()
    with harness.Server(tmp_path / "server", "--metrics", metrics) as server, contextlib.ExitStack() as stack:
        server.run("train", "m", loans, "--label", "status")
        server.run("export", "m", "-o", tmp_path / "model")
        for name in "abc":
            endless = server.command("train", name, loans, "--label", "status", "--epochs", "100000", "--patience", "0")
            stack.callback(subprocess.Popen(endless).kill)
        assert harness.eventually(
            lambda: "trainings_running 2" in (text := scrape(metrics)) and "trainings_queued 1" in text
        )
        server.run("--timeout", "30", "update", "m", loans)
        server.run("--timeout", "30", "import", "copy", tmp_path / "model")
