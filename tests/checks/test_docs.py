"""Runs the examples of the manual, page by page, against a real server."""

import os
import re
import shutil
import subprocess

import harness
import pytest


@pytest.mark.parametrize(
    "page", ["../README.md", "loans.md", "reviews.md", "models.md", "api.md", "http.md", "python.md"]
)
def test_the_examples_of_a_page_work(server, tmp_path, page):
    text = (harness.ROOT / "docs" / page).read_text().replace("127.0.0.1:50051", server.address)
    text = text.replace("127.0.0.1:8080", server.http)
    script = ""
    for language, code in re.findall(r"^```(sh|python)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        script += code if language == "sh" else f"python3 - <<'END'\n{code}END\n"
    if "grpcurl" in script and not shutil.which("grpcurl"):
        pytest.skip("grpcurl is absent; with micromamba, ./run check installs it")
    environment = {**os.environ, "no_proxy": "127.0.0.1", "SCORENET_SERVER": server.address}
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert server.json("list")["models"]


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z0-9-]+", text)) - {"--help", "--version"}


def in_tables(page):
    """The code spans in the page's tables."""
    rows = [line for line in (harness.ROOT / "docs" / page).read_text().splitlines() if line.startswith("|")]
    return re.findall(r"`([^`]+)`", "\n".join(rows))


def test_the_reference_tables_have_exactly_the_commands_and_flags(server):
    overview = server.run("--help")
    commands = re.findall(r"^  ([a-z]+) ", overview, re.MULTILINE)
    spans = in_tables("commands.md")
    assert len(commands) > 10
    assert set(commands) <= {span.split()[0] for span in spans}
    helps = overview + "".join(server.run(command, "--help") for command in commands)
    assert flags_in(" ".join(spans)) == flags_in(helps)
    server_help = subprocess.check_output([harness.BIN / "scorenet-server", "--help"], text=True)
    assert flags_in(" ".join(in_tables("operations.md"))) == flags_in(server_help)


def test_the_command_line_has_a_flag_for_each_setting_that_the_server_names():
    sources = (harness.ROOT / "server").glob("*/**/*.cc")
    literals = [re.findall(r'"(?:\\.|[^"\\\n])*"', re.sub(r'"\n\s+"', "", path.read_text())) for path in sources]
    messages = " ".join(text for texts in literals for text in texts)
    assert flags_in(messages) == set()
    table = (harness.ROOT / "client/cli/output/flag_names.cc").read_text()
    assert set(re.findall(r"`[a-z_.]+`", messages)) == set(re.findall(r"`[a-z_.]+`", table))


def test_the_demo_scores_a_loan_and_a_review():
    output = subprocess.check_output([harness.ROOT / "run", "demo"], text=True)
    assert re.search(r"^L0000003,(good|bad),0\.", output, re.MULTILINE)
    assert "The battery was not good,negative," in output
