"""Prints the C++ files that the build compiles, or with a commit those that a change since then can affect.

Most are unity files, each of which includes the sources of one folder.
"""

import json
import pathlib
import re
import subprocess
import sys


def sources_in(unit: pathlib.Path) -> list[pathlib.Path]:
    """Without generated ones."""
    included = re.findall(r'#include "(.*\.cc)"', unit.read_text()) if "Unity" in unit.parts else [str(unit)]
    return [pathlib.Path(name) for name in included if not re.search(r"/generated/|cmake_pch", name)]


def main() -> None:
    commands = json.loads(pathlib.Path("build/compile_commands.json").read_text())
    units = {pathlib.Path(entry["file"]): sources_in(pathlib.Path(entry["file"])) for entry in commands}
    if len(sys.argv) > 1:
        changed = subprocess.check_output(["git", "diff", "--name-only", sys.argv[1]], text=True).split()
        paths = {pathlib.Path(name).resolve() for name in changed}
        headers = [path.name + '"' for path in paths if path.suffix == ".h"]
        units = {
            unit: [source for source in sources if source in paths or any(h in source.read_text() for h in headers)]
            for unit, sources in units.items()
        }
    print("\n".join(str(unit) for unit, sources in units.items() if sources))


if __name__ == "__main__":
    main()
