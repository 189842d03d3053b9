"""The report, as headless Chromium draws it."""

import re
import subprocess

import harness
import pytest
import synthetic


def draw(server, tmp_path):
    """The page after its script has run, without the scripts, and the number of its charts."""
    page = tmp_path / "report.html"
    server.run("report", "m", "-o", page)
    # No name resolves, so the browser can reach nothing but the file.
    flags = [
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={tmp_path}/profile",
    ]
    dom = subprocess.run(
        ["chromium", *flags, "--dump-dom", page.as_uri()], capture_output=True, text=True, timeout=120
    ).stdout
    return dom[dom.index("<main>") : dom.index("</main>")], int(re.search(r'<body data-charts="(\d+)"', dom)[1])


def test_every_part_is_drawn_and_names_stay_text(server, loans, tmp_path):
    loans.write_text(loans.read_text().replace("income", "</script><b>").replace(",bad", ",<!--@DATA@<script>"))
    for _ in range(2):
        server.run("train", "m", loans, "--label", "status")
    server.run("predict", "m", loans)
    main, charts = draw(server, tmp_path)
    for title in [
        "ROC curve",
        "Calibration by decile",
        "Learning curve",
        "Deciles",
        "Confusion matrix",
        "Importance",
        "PSI",
        "Versions",
    ]:
        assert title in main
    assert "<h3>&lt;/script&gt;&lt;b&gt;</h3>" in main
    assert "<b>" not in main
    assert charts == main.count("<canvas") > 10
    assert not re.search("undefined|NaN", main)


@pytest.mark.parametrize(
    ("kind", "flags"),
    [
        ("reviews", ["--label", "sentiment"]),
        ("loans", ["--label", "age"]),
        ("loans", ["--label", "home", "--label-separator", "|"]),
        ("vectors", []),
    ],
)
def test_other_kinds_of_model_are_drawn(server, tmp_path, kind, flags):
    rows = tmp_path / "rows"
    if kind == "vectors":
        rows.write_text("a 1:1\nb 2:1\n")
    else:
        harness.sample(rows, kind, 400)
    server.run("train", "m", rows, *flags)
    server.run("threshold", "m", "--remove")
    main, charts = draw(server, tmp_path)
    assert charts > 0
    assert not re.search("undefined|NaN", main)


def test_a_correction_and_a_time_of_day_are_drawn(model, server, tmp_path):
    rows = synthetic.risky("at", lambda dice: (f"{(hour := dice.randrange(24))}:30", hour < 6))
    model.train(rows * 2)
    server.run("update", "m", model.file(rows[:4] * 2))
    main, charts = draw(server, tmp_path)
    assert charts > 0
    assert "no metrics of its own" in main and "00:30 to 23:30" in main and "4 rows repeated another" in main
    assert not re.search("undefined|NaN", main)
