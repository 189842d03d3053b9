import contextlib
import os
import sqlite3

import harness
import pytest
import synthetic
from postgres import Postgres

# The checks fork only to run programs. gRPC's fork handlers can crash the child while other threads make calls.
os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
os.environ["PATH"] = f"{harness.BIN}:{os.environ['PATH']}"


@pytest.fixture
def server(tmp_path):
    with harness.Server(tmp_path / "server", *harness.HTTP) as running:
        yield running


@pytest.fixture
def loans(tmp_path):
    return harness.sample(tmp_path / "loans.csv", "loans", 1500)


@pytest.fixture(params=["sqlite", "postgresql"])
def lender(request, tmp_path, loans):
    """A server whose model "m" records its decisions. Its `sql` runs a statement on the database."""
    with contextlib.ExitStack() as stack:
        database = stack.enter_context(Postgres()) if request.param == "postgresql" else None
        flags = ["--database", database.url] if database else []
        server = stack.enter_context(harness.Server(tmp_path / "lender", *harness.HTTP, *flags))

        def on_sqlite(statement):
            with contextlib.closing(sqlite3.connect(server.folder / "data/scorenet.db")) as connection, connection:
                return "".join(str(value) for (value,) in connection.execute(statement))

        server.sql = database.sql if database else on_sqlite
        server.run("train", "m", loans, "--label", "status", "--positive", "bad", "--scorecard", "600,50,20")
        server.run("record", "m", "--id", "loan_id")
        yield server


class Model:
    """Trains, updates and asks the model "m" with rows that are dictionaries."""

    def __init__(self, server, folder):
        self.server = server
        self.folder = folder

    def file(self, rows, name="rows.csv"):
        return synthetic.write(self.folder / name, rows)

    def train(self, rows, *flags, name="rows.csv", label="status"):
        return self.server.json("train", "m", self.file(rows, name), "--label", label, *flags)["info"]

    def attempt(self, command, rows, *flags, name="rows.csv"):
        return self.server.attempt(command, "m", self.file(rows, name), *flags)

    def evaluate(self, rows, *flags, model="m"):
        return self.server.json("evaluate", model, self.file(rows), *flags)["evaluation"]

    def predict(self, rows, *flags, name="rows.csv"):
        return self.server.predict("m", self.file(rows, name), *flags)

    def risks(self, rows, *flags, name="rows.csv"):
        return [answer["probabilities"]["bad"] for answer in self.predict(rows, *flags, name=name)]

    def field(self, name):
        return next(field for field in self.server.json("show", "m")["fields"] if field["name"] == name)

    def summary(self):
        return self.server.run("show", "m")

    def live(self):
        return self.server.json("show", "m")["version"]


@pytest.fixture
def model(server, tmp_path):
    return Model(server, tmp_path)


@pytest.fixture
def data():
    if not harness.DATA.is_dir():
        pytest.skip("the public data sets are absent; SCORENET_TEST_DATA names their folder")
    return harness.DATA


@pytest.fixture(scope="session")
def protos(tmp_path_factory):
    harness.generate_protos(tmp_path_factory.mktemp("protos"))
