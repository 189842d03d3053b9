"""A private server, for a notebook or a test."""

import os
import pathlib
import shutil
import subprocess
import tempfile
import time
import weakref

from scorenet._client import Client
from scorenet._connection import Connection, Path
from scorenet._errors import Unavailable

# Runs the server until standard input closes, which it does however Python ends, and then removes the folder $0.
_SUPERVISOR = 'exec 3<&0; "$@" & server=$!; (read -r _ <&3; kill $server) & wait $server; rm -rf "$0"'


def _stop(connection: Connection, supervisor: subprocess.Popen[bytes], owner: int) -> None:
    # A forked copy of this process must leave the server alone. One that lives on holds the pipe open, hence the line.
    if os.getpid() == owner:
        connection.channel.close()
        supervisor.communicate(b"\n")


class _LocalClient(Client):
    def __init__(self, program: str, data_dir: Path | None) -> None:
        # Only its owner can enter the folder, and so reach the socket.
        folder = pathlib.Path(tempfile.mkdtemp(prefix="scorenet-"))
        command = [program, "--listen", f"unix:{folder}/socket", "--data-dir", str(data_dir or folder / "data")]
        # Settings such as SCORENET_DATABASE are meant for another server.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("SCORENET_")}
        with (folder / "log").open("ab") as log, (folder / "log").open() as logged:
            # In a session of its own, it outlives a Ctrl-C that only interrupts a call.
            supervisor = subprocess.Popen(
                ["sh", "-c", _SUPERVISOR, folder, *command],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                env=environment,
                start_new_session=True,
            )
            while not (folder / "socket").exists():
                if supervisor.poll() is not None:
                    raise Unavailable(f"the server did not start: {logged.read().strip()}")
                time.sleep(0.005)
        super().__init__(f"unix:{folder}/socket", token="")
        self._stop = weakref.finalize(self, _stop, self._connection, supervisor, os.getpid())

    def close(self) -> None:
        self._stop()


def local(data_dir: Path | None = None, *, program: Path = "scorenet-server") -> Client:
    """Starts a server that only this user can reach. It ends when the client is closed or dropped, or Python ends.

    Its models end with it, unless `data_dir` names a folder to keep them in.
    """
    found = shutil.which(program)
    if found is None:
        raise Unavailable(f"{program} is not on the PATH; install Scorenet's package, or add a checkout's build/bin")
    return _LocalClient(found, data_dir)
