import harness
import pytest


@pytest.fixture
def server(tmp_path):
    with harness.Server(tmp_path / "server") as running:
        yield running


@pytest.fixture
def loans(tmp_path):
    return harness.sample(tmp_path / "loans.csv", "loans", 1500)


@pytest.fixture
def data():
    if not harness.DATA.is_dir():
        pytest.skip("the public data sets are absent; SCORENET_TEST_DATA names their folder")
    return harness.DATA


@pytest.fixture(scope="session")
def protos(tmp_path_factory):
    harness.generate_protos(tmp_path_factory.mktemp("protos"))
