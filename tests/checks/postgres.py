"""Debian's PostgreSQL, for the checks that need a real one."""

import contextlib
import os
import pathlib
import shutil
import subprocess
import tempfile
from collections.abc import Iterator

# It refuses to run as root.
USER = "postgres" if os.geteuid() == 0 else None


def program(name: str) -> pathlib.Path:
    return max(pathlib.Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))


class Postgres:
    """A server on a socket in a scratch folder: empty, or a standby of `primary`. Use it in a `with` block."""

    def __init__(self, primary: "Postgres | None" = None) -> None:
        self.folder = tempfile.mkdtemp()
        self.url = f"postgresql:///postgres?user=scorenet&host={self.folder}"
        if USER:
            shutil.chown(self.folder, USER)
        if primary:
            self.run("pg_basebackup", "-h", primary.folder, "-U", "scorenet", "-R", "-c", "fast", "--no-sync")
        else:
            self.run("initdb", "-U", "scorenet", "-A", "trust", "--no-sync", "--locale=C", "--encoding=UTF8")
        self.start()

    def __enter__(self) -> "Postgres":
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(subprocess.CalledProcessError):
            self.crash()
        shutil.rmtree(self.folder)

    def run(self, name: str, *words: str) -> None:
        command = [str(program(name)), "-D", f"{self.folder}/data", *words]
        subprocess.run(command, check=True, user=USER, cwd=self.folder, capture_output=True)

    def start(self) -> None:
        self.run("pg_ctl", "start", "-l", f"{self.folder}/log", "-o", f"-k {self.folder} -h '' -c fsync=off")

    def crash(self) -> None:
        self.run("pg_ctl", "stop", "-m", "immediate")

    def sql(self, statement: str) -> str:
        return subprocess.check_output([program("psql"), self.url, "-qAtc", statement], text=True).strip()

    def signal(self, number: int) -> None:
        """To all its processes."""
        pid = pathlib.Path(self.folder, "data/postmaster.pid").read_text().split()[0]
        os.kill(int(pid), number)
        subprocess.run(["pkill", f"-{number}", "-P", pid], check=True)


@contextlib.contextmanager
def running() -> Iterator[str]:
    """Gives the URL of an empty database."""
    with Postgres() as database:
        yield database.url
