"""Debian's PostgreSQL, for the checks that need a real one."""

import contextlib
import os
import pathlib
import shutil
import subprocess
import tempfile
from collections.abc import Iterator


def program(name: str) -> pathlib.Path:
    return max(pathlib.Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))


@contextlib.contextmanager
def running() -> Iterator[str]:
    """Gives the URL of an empty database, on a socket in a scratch folder."""
    with tempfile.TemporaryDirectory() as folder:
        # It refuses to run as root.
        user = "postgres" if os.geteuid() == 0 else None
        if user:
            shutil.chown(folder, user)

        def run(name: str, *words: str) -> None:
            command = [str(program(name)), "-D", f"{folder}/data", *words]
            subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "scorenet", "-A", "trust", "--no-sync", "--locale=C", "--encoding=UTF8")
        run("pg_ctl", "start", "-l", f"{folder}/log", "-o", f"-k {folder} -h ''")
        try:
            yield f"postgresql:///postgres?user=scorenet&host={folder}"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
