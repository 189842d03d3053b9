"""Prints the C++ sources of the build, or with a commit those that a change since then can affect."""

import json
import pathlib
import subprocess
import sys


def git(*words: str) -> list[str]:
    return subprocess.run(["git", *words], check=True, capture_output=True, text=True).stdout.split()


def main() -> None:
    built = {
        pathlib.Path(entry["file"]) for entry in json.loads(pathlib.Path("build/compile_commands.json").read_text())
    }
    sources = [name for name in git("ls-files", "*.cc") if pathlib.Path(name).resolve() in built]
    if len(sys.argv) > 1:
        changed = git("diff", "--name-only", sys.argv[1])
        headers = [pathlib.Path(name).name + '"' for name in changed if name.endswith(".h")]
        sources = [
            name
            for name in sources
            if name in changed or any(header in pathlib.Path(name).read_text() for header in headers)
        ]
    print("\n".join(sources))


if __name__ == "__main__":
    main()
