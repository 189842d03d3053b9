"""Files as people save them give the clean file's result, or a message that names the cause."""

import csv
import datetime
import gzip
import io
import json
import re
import subprocess

import harness
import pytest


def spell(rows, separator=",", end="\n", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end, **options).writerows(rows)
    return text.getvalue()


def cells(rows, change):
    return [rows[0], *[[change(cell) for cell in row] for row in rows[1:]]]


def dates(pattern):
    return lambda cell: (
        datetime.date.fromisoformat(cell).strftime(pattern) if re.fullmatch(r"\d+-\d+-\d+", cell) else cell
    )


def decimal_comma(cell):
    return re.sub(r"^(\d+)\.(\d+%)$", r"\1,\2", cell)


FORMS = {
    "semicolons and decimal commas": lambda rows: spell(cells(rows, decimal_comma), ";"),
    "tabs": lambda rows: spell(rows, "\t"),
    "bars": lambda rows: spell(rows, "|"),
    "windows": lambda rows: "\ufeff" + spell(rows, end="\r\n"),
    "old mac": lambda rows: spell(rows, end="\r"),
    "all quoted": lambda rows: spell(rows, quoting=csv.QUOTE_ALL),
    "excel's hint": lambda rows: "sep=;\n" + spell(rows, ";"),
    "a title": lambda rows: spell([["Export of March"], [], *rows]),
    "a total": lambda rows: spell([*rows, ["Total", *[""] * (len(rows[0]) - 2), "99"]]),
    "empty rows": lambda rows: spell([*rows[:9], [], [""] * len(rows[0]), *rows[9:], []]),
    "a rule": lambda rows: spell([rows[0], ["---"] * len(rows[0]), *rows[1:]]),
    "a shouted header": lambda rows: spell([[f" {name.upper()}" for name in rows[0]], *rows[1:]]),
    "shouted cells": lambda rows: spell([rows[0], *[[*map(str.upper, row[:-1]), row[-1]] for row in rows[1:]]]),
    "columns reversed": lambda rows: spell([row[::-1] for row in rows]),
    "day first": lambda rows: spell(cells(rows, dates("%d/%m/%Y"))),
    "month first": lambda rows: spell(cells(rows, dates("%m/%d/%Y"))),
    "month names": lambda rows: spell(cells(rows, dates("%b %d, %Y"))),
    "json lines": lambda rows: "".join(json.dumps(dict(zip(rows[0], row, strict=True))) + "\n" for row in rows[1:]),
}


def probabilities(server, *words):
    return [answer["probabilities"] for answer in server.predict(*words)]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("kind", "label"), [("loans", "status"), ("reviews", "sentiment")])
def test_a_form_trains_and_scores_as_the_clean_file(server, tmp_path, kind, label, form):
    clean = harness.sample(tmp_path / "clean.csv", kind, 300)
    other = tmp_path / "other.txt"
    other.write_bytes(FORMS[form](list(csv.reader(clean.read_text().splitlines()))).encode())
    server.run("train", "clean", clean, "--label", label)
    server.run("train", "other", other, "--label", label)
    expected = probabilities(server, "clean", clean)
    assert len(expected) == 300
    assert probabilities(server, "clean", other) == expected
    assert probabilities(server, "other", clean) == expected


@pytest.fixture
def trained(server, loans):
    server.run("train", "m", loans, "--label", "status")
    return server


def test_gzip_standard_input_and_encodings(trained, loans, tmp_path):
    expected = trained.run("predict", "m", loans)
    packed = gzip.compress(loans.read_bytes())
    assert (
        subprocess.run(trained.command("predict", "m", "-"), input=packed, capture_output=True).stdout.decode()
        == expected
    )
    other = tmp_path / "other"
    other.write_bytes(packed[:-200])
    assert "unexpected end" in trained.attempt("train", "m", other).stderr
    other.write_text(loans.read_text(), "utf-16")
    assert "--encoding" in trained.attempt("predict", "m", other).stderr
    assert trained.run("predict", "m", other, "--encoding", "utf-16") == expected
    assert len(trained.json("list", "m")["versions"]) == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2024-01-02", "01/02/2024", "--date-order"),
        ("rent", 'r"ent', "line 2 has a misplaced or unclosed quote"),
        ("rent", "rent,flat", "line 2 has 12 cells"),
        ("41000", '"41,5"', "--decimal"),
    ],
)
def test_an_ambiguous_or_broken_row_names_its_cause(trained, loans, old, new, message):
    header = loans.read_text().splitlines()[0]
    loans.write_text(f"{header}\n" + "L1,2024-01-02,41000,12.5%,0,rent,A,yes,30,north,good\n".replace(old, new))
    done = trained.attempt("predict", "m", loans)
    assert done.returncode == 1
    assert message in done.stderr


def test_ids_are_carried_through_as_text(trained, loans):
    loans.write_text(loans.read_text().replace("L0000001", "=2+3"))
    rows = list(csv.DictReader(trained.run("predict", "m", loans, "--id", "loan_id", "--explain").splitlines()))
    assert [row["loan_id"] for row in rows[:2]] == ["'=2+3", "L0000002"]
    assert all(None not in row and None not in row.values() for row in rows)


def test_a_failed_export_leaves_the_older_file(trained, tmp_path):
    trained.run("export", "m", "-o", tmp_path / "m.scorenet")
    assert trained.attempt("export", "absent", "-o", tmp_path / "m.scorenet").returncode == 1
    assert trained.json("import", "copy", tmp_path / "m.scorenet")["info"]["source"] == "m@1"


def test_libsvm_elements_keep_their_numbers(server, tmp_path):
    (tmp_path / "rows").write_text("".join(f"{i % 2} 1:{i % 7} 2:{i % 2 + 1}\n" for i in range(200)))
    server.run("train", "m", tmp_path / "rows")
    assert server.predict("m", tmp_path / "rows", "--explain")[0]["explanation"]["reasons"][0]["field"] == "2"


def test_libsvm_pairs_read_alike_however_they_are_spelled(server, tmp_path):
    (tmp_path / "rows").write_text("".join(f"{i % 2} 1:{i % 7} 2:{i % 2 + 1} 30:{i % 3}\n" for i in range(200)))
    server.run("train", "m", tmp_path / "rows")
    lines = ["0 1:3 2:1 30:1", "0 1:3.0 2:1.0 30:1e0", "0  30:+1\t2:01 qid:4 1:3 # note", "1:3 2:1 30:0000000001 "]
    for end in ("\n", "\r\n", "\r"):
        (tmp_path / "rows").write_text(end.join([*lines, "1 1:1 2:1 30:1", "1 1:1.0 2:1 30:1 31:0"]), newline="")
        scores = [row["probabilities"]["1"] for row in server.predict("m", tmp_path / "rows", "--format", "libsvm")]
        assert scores == [scores[0]] * 4 + [scores[4]] * 2 and scores[0] != scores[4]
    for pair, cause in [
        ("2:1x", "INDEX:VALUE"),
        ("2:", "INDEX:VALUE"),
        ("4294967298:1", "INDEX:VALUE"),
        ("0:1", "index 0"),
    ]:
        (tmp_path / "rows").write_text(f"0 1:3 {pair}\n")
        assert cause in server.attempt("predict", "m", tmp_path / "rows").stderr


def test_a_blank_line_among_texts_alone_is_reported(server, tmp_path):
    server.run("train", "m", harness.sample(tmp_path / "reviews.csv", "reviews", 100), "--label", "sentiment")
    (tmp_path / "texts").write_text('text\n"great\nlid"\n\nawful\n""\n\n')
    done = server.attempt("predict", "m", tmp_path / "texts")
    assert "skipped 1 row whose" in done.stderr
    assert len(done.stdout.splitlines()) == 4


def test_a_list_in_another_column_does_not_change_a_thousands_mark(server, tmp_path):
    (tmp_path / "rows").write_text("income,y\n" + "".join(f"{50 * i},{i < 20}\n" for i in range(80)))
    server.run("train", "m", tmp_path / "rows", "--label", "y", "--type", "income=number")
    (tmp_path / "rows").write_text('income,tags\n"1,900","3,7"\n')
    assert "--decimal" in server.attempt("predict", "m", tmp_path / "rows").stderr


@pytest.mark.parametrize("stray", ["// exported", "```json", "# exported"])
def test_a_stray_line_above_json_is_named(server, tmp_path, stray):
    (tmp_path / "rows").write_text(stray + '\n{"x": 1, "y": "no"}\n{"x": 2, "y": "yes"}\n')
    assert "line 1 is not a JSON object" in server.attempt("train", "m", tmp_path / "rows", "--label", "y").stderr


def test_a_training_whose_caller_is_killed_leaves_nothing(server, tmp_path):
    rows = harness.sample(tmp_path / "loans.csv", "loans", 200_000).read_bytes()
    command = server.command("train", "cut", "-", "--label", "status")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as caller:
        # Far more than the pipe and the command line hold, so the server has rows.
        caller.stdin.write(rows)
        caller.stdin.flush()
        caller.kill()
    # A stop waits for the calls under way.
    server.process.terminate()
    assert server.process.wait() == 0
    server.restart()
    assert "no model" in server.attempt("show", "cut").stderr


def test_several_id_columns_are_carried_through(server, loans):
    server.run("train", "m", loans, "--label", "status")
    assert server.run("predict", "m", loans, "--id", "region,loan_id").startswith("region,loan_id,label,")
    assert server.predict("m", loans, "--id", "region", "--id", "loan_id")[1]["id"] == {
        "region": "east",
        "loan_id": "L0000002",
    }
