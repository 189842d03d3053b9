"""Runs the built server and command line, for the checks and the benchmarks."""

import contextlib
import http.client
import importlib
import json
import os
import pathlib
import re
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

ROOT = pathlib.Path(__file__).resolve().parents[2]
BIN = ROOT / "build" / "bin"
# Public data sets, which the repository does not hold; docs/performance.md lists them.
DATA = pathlib.Path(os.environ.get("SCORENET_TEST_DATA", ROOT.parent / "shared" / "data"))


def sample(path: pathlib.Path, kind: str, rows: int, seed: int = 1) -> pathlib.Path:
    """Writes synthetic loans or reviews."""
    with path.open("w") as file:
        subprocess.run([BIN / "scorenet-sample", kind, str(rows), str(seed)], stdout=file, check=True)
    return path


def generate_protos(folder: pathlib.Path) -> None:
    """Makes the Python of the messages that the client package lacks, and lets it be imported."""
    files = [str(path) for name in ("scorenet/stored", "inference") for path in (ROOT / "proto" / name).glob("*.proto")]
    outputs = [f"--python_out={folder}", f"--grpc_python_out={folder}"]
    subprocess.run([sys.executable, "-m", "grpc_tools.protoc", f"-I{ROOT}/proto", *outputs, *files], check=True)
    sys.path.insert(0, str(folder))
    importlib.import_module("scorenet").__path__.append(str(folder / "scorenet"))


def own_environment(*packages: str) -> pathlib.Path:
    """The programs of a peer whose pinned packages would hold the others back."""
    tools = ROOT / f"build/{packages[0]}-venv/bin"
    if not tools.exists():
        subprocess.run(["/usr/bin/python3", "-m", "venv", tools.parent], check=True)
    subprocess.run([tools / "pip", "install", "-q", *packages], check=True)
    return tools


def free_address() -> str:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


def eventually(condition: Callable[[], object], seconds: float = 30) -> bool:
    end = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > end:
            return False
        time.sleep(0.02)
    return True


HTTP = ("--http", "127.0.0.1:0")


class Server:
    """A server on a loopback port, which keeps its models in `folder`. Use it in a `with` block."""

    def __init__(
        self, folder: pathlib.Path, *flags: str, binaries: pathlib.Path = BIN, launcher: Sequence[str] = ()
    ) -> None:
        self.folder = folder
        self.binaries = binaries
        self.address = "127.0.0.1:0"
        program = os.environ.get("SCORENET_TEST_SERVER", str(binaries / "scorenet-server"))
        self._command = [*launcher, program, "--data-dir", str(folder / "data"), *flags]
        folder.mkdir(exist_ok=True)

    def __enter__(self) -> "Server":
        log = self.folder / "server.log"
        with log.open("w") as out:
            self.process = subprocess.Popen([*self._command, "--listen", self.address], stderr=out)
        while not (ready := re.search(r"models on (\S+) with", log.read_text())):
            if self.process.poll() is not None:
                raise RuntimeError(log.read_text())
            time.sleep(0.002)
        self.address = ready[1]
        self.http = "".join(re.findall(r"API are at https?://(\S+)/", log.read_text()))
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def request(self, verb: str, path: str, body: Any = None, **headers: str) -> tuple[int, Any]:
        """Over HTTP. Gives the status, and the answer's JSON or else its bytes."""
        headers = {
            name.replace("_", "-"): value for name, value in {"Content_Type": "application/json", **headers}.items()
        }
        with contextlib.closing(http.client.HTTPConnection(self.http, timeout=120)) as connection:
            connection.request(verb, path, json.dumps(body) if isinstance(body, dict) else body, headers)
            response = connection.getresponse()
            is_json = response.headers["Content-Type"] == "application/json"
            return response.status, json.load(response) if is_json else response.read()

    def post(self, path: str, body: Any, **headers: str) -> Any:
        status, answer = self.request("POST", path, body, **headers)
        if status != 200:
            raise RuntimeError(answer)
        return answer

    def stop(self) -> int:
        """With SIGTERM. Returns the exit code."""
        self.process.terminate()
        return self.process.wait()

    def log(self) -> str:
        return (self.folder / "server.log").read_text()

    def peak_megabytes(self) -> float:
        (kilobytes,) = re.findall(r"VmHWM:\s+(\d+)", pathlib.Path(f"/proc/{self.process.pid}/status").read_text())
        return int(kilobytes) / 1024

    def restart(self) -> None:
        """After kill -9."""
        self.__exit__()
        self.__enter__()

    def command(self, *words: object) -> list[str]:
        return [str(self.binaries / "scorenet"), "--server", self.address, *map(str, words)]

    def attempt(self, *words: object) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            self.command(*words), capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL
        )

    def run(self, *words: object) -> str:
        done = self.attempt(*words)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return done.stdout

    def json(self, *words: object) -> Any:
        return json.loads(self.run(*words, "--json"))

    def decisions(self, *words: object) -> list[Any]:
        return [json.loads(line) for line in self.run("decisions", *words, "--json").splitlines()]

    def predict(self, *words: object) -> list[Any]:
        return [json.loads(line) for line in self.run("predict", *words, "--json").split("\n") if line]
