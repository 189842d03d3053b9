"""Generates the messages' Python from the repository's .proto files while the wheel is built."""

import pathlib
import subprocess
import sys
import tempfile
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class GenerateMessages(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.folder = tempfile.TemporaryDirectory()
        protos = pathlib.Path(self.root).resolve().parents[1] / "proto"
        outputs = [f"--{kind}_out={self.folder.name}" for kind in ("python", "pyi", "grpc_python")]
        files = sorted(protos.glob("scorenet/v1/*.proto"))
        subprocess.run([sys.executable, "-m", "grpc_tools.protoc", f"-I{protos}", *outputs, *files], check=True)
        generated = pathlib.Path(self.folder.name, "scorenet/v1")
        (generated / "__init__.py").touch()
        build_data["force_include"][str(generated)] = "scorenet/v1"
