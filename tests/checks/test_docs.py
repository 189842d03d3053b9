"""Runs the examples of the manual, page by page, against a real server."""

import os
import re
import shutil
import subprocess

import harness
import pytest


@pytest.mark.parametrize("page", ["loans.md", "reviews.md", "models.md", "api.md"])
def test_the_examples_of_a_page_work(server, tmp_path, page):
    text = (harness.ROOT / "docs" / page).read_text().replace("127.0.0.1:50051", server.address)
    script = ""
    for language, code in re.findall(r"^```(sh|python)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        script += code if language == "sh" else f"python3 - <<'END'\n{code}END\n"
    if "grpcurl" in script and not shutil.which("grpcurl"):
        pytest.skip("grpcurl is absent; with micromamba, ./run check installs it")
    (tmp_path / "proto").symlink_to(harness.ROOT / "proto")
    environment = {**os.environ, "PATH": f"{harness.BIN}:{os.environ['PATH']}", "SCORENET_SERVER": server.address}
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert server.json("list")["models"]


def test_the_reference_has_every_command_and_flag(server):
    manual = (harness.ROOT / "docs/commands.md").read_text() + (harness.ROOT / "docs/operations.md").read_text()
    overview = server.run("--help")
    commands = re.findall(r"^  ([a-z]+) ", overview, re.MULTILINE)
    helps = [overview, subprocess.check_output([harness.BIN / "scorenet-server", "--help"], text=True)]
    helps += [server.run(command, "--help") for command in commands]
    assert len(commands) > 10
    assert [
        word
        for word in commands + re.findall(r"--[a-z][a-z0-9-]+", "".join(helps))
        if not re.search(f"{word}\\b", manual)
    ] == []


def test_the_demo_scores_a_loan_and_a_review():
    output = subprocess.check_output([harness.ROOT / "run", "demo"], text=True)
    assert re.search(r"^L0000003,(good|bad),0\.", output, re.MULTILINE)
    assert "The battery was not good,negative," in output
