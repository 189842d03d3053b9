"""Files that are nested, sparse in their keys, compressed or oddly dated are read; foreign ones are named."""

import bz2
import datetime
import gzip
import json
import lzma
import random
import subprocess
import tarfile
import zipfile

import pytest
from synthetic import one_of, points, risky


def test_a_key_may_be_absent_only_if_training_saw_it_absent(model):
    # The key first appears in a later message.
    rows = [
        {**row, "votes": 9} if i > 2500 and row["status"] == "bad" else row for i, row in enumerate(points(4000, 1))
    ]
    model.train(rows, "--type", "votes=number", name="rows.jsonl")
    asked = points(1, 2)[0]
    absent, null, given = model.risks([asked, {**asked, "votes": None}, {**asked, "votes": 9}], name="rows.jsonl")
    assert absent == null == model.risks([asked])[0] < given
    del asked["b"]
    assert 'field "b" is absent' in model.attempt("predict", [asked], name="rows.jsonl").stderr


def test_objects_are_flattened_and_amounts_stay_a_bag(model):
    dice = random.Random(1)
    rows = [
        {
            "style": {"size": row["size"], "box": {"depth": dice.random()}},
            "bureau": {"score": dice.randrange(800), "age": dice.randrange(80)},
            "spend": {f"shop{dice.randrange(40)}": 12.5 for _ in range(3)},
            "outcome": {"status": row["status"]},
        }
        for row in risky("size", one_of("SML", "L"))
    ]
    info = model.train(rows, "--ignore", "bureau.age", name="rows.jsonl", label="outcome.status")
    assert {field["name"]: field["type"] for field in info["fields"] if not field["left_out"]} == {
        "bureau.score": "NUMBER",
        "spend": "BAG",
        "style.box.depth": "NUMBER",
        "style.size": "CATEGORY",
    }
    nested = {"style": {"size": "L", "box": {"depth": 0.5}}, "bureau": {"score": 7}, "spend": {"shop1": 3}}
    flat = {"style.size": "L", "style.box.depth": 0.5, "bureau.score": 7, "spend": '{"shop1": 3}'}
    assert model.risks([nested], name="rows.jsonl") == model.risks([flat])
    assert model.risks([flat])[0] > 0.8
    assert model.risks([{**nested, "bureau": None}], name="rows.jsonl") == model.risks([{**flat, "bureau.score": ""}])
    assert '"bureau.score" is absent' in model.attempt("predict", [{**nested, "bureau": {}}], name="rows.jsonl").stderr


@pytest.mark.parametrize("pattern", ["%d-%b-%y", "%d/%m/%y", "%m/%d/%y", "%y-%m-%d", "%d.%m.%y"])
@pytest.mark.parametrize("years", [(1925, 1985), (1950, 2005), (2022, 2023)])
def test_two_digit_years_get_their_century(model, pattern, years):
    def born(spelling):
        def value(dice):
            day = datetime.date(dice.randint(*years), dice.randint(1, 12), dice.randint(1, 28))
            return day.strftime(spelling), 2 * day.year > sum(years)

        return value

    model.train(risky("born", born("%F")))
    expected = model.risks(risky("born", born("%F")))
    assert model.risks(risky("born", born(pattern))) == expected
    model.train(risky("born", born(pattern)))
    assert "has two-digit years, read as" in model.summary()
    assert model.risks(risky("born", born("%F"))) == expected


@pytest.fixture
def plain(model):
    """The lines of a file that the model was trained on, and its answers."""
    rows = risky("kind", one_of(["K1", "K2"], "K1"), 80)
    model.train(rows)
    return model.file(rows).read_text().splitlines(), model.predict(rows)


def assert_reads_as_plain(server, path, plain):
    assert server.predict("m", path) == plain[1]
    assert server.json("train", "other", path, "--label", "status")["info"]["training"]["rows"] == 80
    assert [answer["probabilities"] for answer in server.predict("other", path)] == [
        answer["probabilities"] for answer in plain[1]
    ]


@pytest.mark.parametrize(
    "between", [["", "Older loans"], ["Older loans"], [",,", "Older loans,,"], ["Total,9000000,", ""]]
)
def test_a_heading_between_blocks_is_passed_over_with_a_note(server, tmp_path, plain, between):
    lines = plain[0]
    (tmp_path / "file").write_text("\n".join([*lines[:50], *between, *lines[50:], "", "Total amount lent: 4600"]))
    assert_reads_as_plain(server, tmp_path / "file", plain)
    assert "skipped line 5" in server.attempt("predict", "m", tmp_path / "file").stderr


@pytest.mark.parametrize("width", [0, 12])
def test_spaces_separate_columns(server, tmp_path, plain, width):
    (tmp_path / "file").write_text(
        "".join(" ".join(cell.rjust(width) for cell in line.split(",")) + "\n" for line in plain[0])
    )
    assert_reads_as_plain(server, tmp_path / "file", plain)


def test_one_column_of_words_is_not_split_at_its_spaces(model):
    model.train([{"text": text, "status": status} for text, status in [("so good", "good"), ("too bad", "bad")]])
    assert len(model.predict([{"text": "so good"}, {"text": "too bad"}, {"text": "so bad"}])) == 3


def test_a_json_list_is_read(server, tmp_path, plain):
    names, *rows = (line.split(",") for line in plain[0])
    text = json.dumps([dict(zip(names, row, strict=True)) for row in rows], indent=2)
    (tmp_path / "file").write_text(text)
    assert_reads_as_plain(server, tmp_path / "file", plain)
    (tmp_path / "file").write_text(text[:-2])
    assert "not closed" in server.attempt("train", "cut", tmp_path / "file", "--label", "status").stderr


def pack(kind, source, target):
    if kind == "zip":
        with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(source, "export/rows.csv")
            archive.writestr("__MACOSX/export/._rows.csv", "x")
    elif kind == "tar.gz":
        with tarfile.open(target, "w:gz") as archive:
            archive.add(source, "rows.csv")
    elif kind == "zstd":
        subprocess.run(["zstd", "-qo", target, source], check=True)
    else:
        target.write_bytes({"gzip": gzip, "bzip2": bz2, "xz": lzma}[kind].compress(source.read_bytes()))


@pytest.mark.parametrize("kind", ["gzip", "bzip2", "xz", "zstd", "zip", "tar.gz"])
def test_compressed_files_are_read_and_damaged_ones_refused(server, tmp_path, plain, kind):
    packed = tmp_path / "packed"
    pack(kind, tmp_path / "rows.csv", packed)
    assert_reads_as_plain(server, packed, plain)
    whole = packed.read_bytes()
    middle = len(whole) // 3
    for damaged in (whole[:middle], whole[:middle] + bytes([whole[middle] ^ 4]) + whole[middle + 1 :]):
        packed.write_bytes(damaged)
        assert "cannot read" in server.attempt("train", "damaged", packed, "--label", "status").stderr


@pytest.mark.parametrize("kind", [gzip, bz2, lzma])
def test_joined_parts_are_all_read_or_the_file_is_refused(server, tmp_path, plain, kind):
    lines = (tmp_path / "rows.csv").read_bytes().splitlines(keepends=True)
    first, rest = b"".join(lines[:50]), b"".join(lines[50:])
    packed = tmp_path / "packed"
    packed.write_bytes(kind.compress(first) + kind.compress(rest))
    assert_reads_as_plain(server, packed, plain)
    for tail in (rest, b"?" + kind.compress(rest)[1:]):
        packed.write_bytes(kind.compress(first) + tail)
        assert "cannot read" in server.attempt("train", "damaged", packed, "--label", "status").stderr


def test_lines_that_are_passed_over_are_named(server, tmp_path, plain):
    header, *rows = (tmp_path / "rows.csv").read_text().splitlines(keepends=True)
    (tmp_path / "paged.csv").write_text("".join(["Loans\n", header, *rows[:9], header, *rows[9:]]))
    notes = server.attempt("train", "paged", tmp_path / "paged.csv", "--label", "status").stderr
    assert "skipped line 1, above the header" in notes and "skipped line 12, a repeated header" in notes


@pytest.mark.parametrize(
    ("cell", "cause"), [("123456789012345678901", "beyond 64 bits"), ('{"x": 1, "x": 2}', "a field twice")]
)
def test_json_that_would_lose_something_is_refused(server, tmp_path, cell, cause):
    (tmp_path / "rows.jsonl").write_text(f'{{"a": 1e30, "status": "good"}}\n{{"a": {cell}, "status": "bad"}}\n')
    error = server.attempt("train", "m", tmp_path / "rows.jsonl", "--label", "status").stderr
    assert "line 2" in error and cause in error


def test_an_archive_of_several_files_is_refused(server, tmp_path, plain):
    with zipfile.ZipFile(tmp_path / "both.zip", "w") as archive:
        for name in ("a.csv", "b.csv"):
            archive.write(tmp_path / "rows.csv", name)
    with tarfile.open(tmp_path / "one.tar", "w") as archive:
        archive.add(tmp_path / "rows.csv", "a.csv")
    (tmp_path / "joined.tar").write_bytes((tmp_path / "one.tar").read_bytes() * 2)
    for name in ("both.zip", "joined.tar"):
        assert "holds several files" in server.attempt("train", "both", tmp_path / name, "--label", "status").stderr


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b"% loans\n@RELATION loans\n@attribute kind {K1,K2}\n@data\n'K1',\"a\"b\n", "ARFF"),
        (b'__label__pos a "fine" lamp, too\n__label__neg dull\n', "fastText"),
        (b"PAR1\x15\x04\x15\x10\x00\x00", "Parquet"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\x00\x00", "Excel"),
        (None, "Excel"),
        (b"\x89HDF\r\n\x1a\n\x00\x00", "binary"),
    ],
)
def test_a_foreign_format_gets_the_list_of_those_that_are_read(server, tmp_path, content, named):
    if content is None:
        with zipfile.ZipFile(tmp_path / "file", "w") as workbook:
            workbook.writestr("[Content_Types].xml", "<Types/>")
    else:
        (tmp_path / "file").write_bytes(content)
    message = server.attempt("train", "m", tmp_path / "file", "--label", "status").stderr
    assert named in message and "CSV, TSV, JSON Lines and LIBSVM" in message
    assert "quote" not in message and "encoding" not in message


def test_evaluate_and_update_rename_labels(model):
    rows = points(300, 1)
    model.train(rows)
    dotted = [{**row, "status": row["status"] + "."} for row in rows] + [{**rows[0], "status": "Current"}]
    renames = ["--label-map", "bad.=bad,good.=good,Current="]
    assert model.evaluate(dotted, *renames)["log_loss"] == model.evaluate(rows)["log_loss"]
    for command in ("evaluate", "update"):
        assert "--label-map" in model.attempt(command, dotted).stderr
    assert json.loads(model.attempt("update", dotted, *renames, "--json").stdout)["info"]["training"]["rows"] == 300


def test_headers_match_across_spaces_and_underscores_where_that_is_unambiguous(model):
    def spelled(debt, status, secret):
        return [{debt: row["a"], secret: row["b"], "c": row["c"], status: row["status"]} for row in points(400, 1)]

    rows, respelled = spelled("debt_ratio", "loan_status", "zip_age"), spelled("Debt Ratio", "LoanStatus", "Zip Age")
    model.train(rows, "--ignore", "zip_age", "--increasing", "debt_ratio", "--positive", "bad", label="loan_status")
    assert model.risks(respelled) == model.risks(rows)
    assert model.attempt("train", respelled).returncode == 0
    assert model.field("Zip Age")["left_out"] == "ignored"
    assert "increasing along debt_ratio" in model.summary()
    assert "is absent" in model.attempt("predict", [{"debt-ratio": 1, "debt_ratio": 2, "c": 0}]).stderr


def test_a_nested_record_whose_nulls_are_omitted_is_still_flattened(model):
    def bureau(dice):
        values = {"score": dice.randrange(550, 850), "inquiries": dice.randrange(5), "lines": dice.randrange(9)}
        return {name: value for name, value in values.items() if dice.random() < 0.75}, values["score"] < 650

    assert model.train(risky("bureau", bureau), name="rows.jsonl")["evaluation"]["roc_auc"] > 0.85
    assert model.field("bureau.score")["type"] == "NUMBER"


def test_json_as_python_and_jq_write_it_gives_the_same_scores(model):
    model.train(risky("age", lambda dice: (age := dice.randrange(18, 80), age < 30)))
    rows = [{"age": 25, "income": None, "note": 'a "NaN"'}, {"age": 60, "income": 30_000, "note": ""}]
    expected = model.risks(rows, name="rows.jsonl")
    assert model.risks([{**rows[0], "income": float("nan")}, rows[1]], name="rows.jsonl") == expected
    indented = model.folder / "indented.json"
    indented.write_text("".join(json.dumps(row, indent=2) + "\n" for row in rows))
    assert [answer["probabilities"]["bad"] for answer in model.server.predict("m", indented)] == expected


def test_the_timestamps_of_databases_score_as_iso_ones(model):
    def applied(dice):
        hour = dice.randrange(24)
        return f"2024-03-{dice.randrange(1, 29):02} {hour:02}:{dice.randrange(60):02}:00", hour > 12

    model.train(risky("applied", applied))
    spellings = [
        "2024-03-15 14:30:00",
        "15MAR2024:14:30:00",
        "2024-03-15-14.30.00.000000",
        "20240315T143000Z",
        "15-MAR-24 02.30.00.000000 PM",
    ]
    risks = model.risks([{"applied": spelling, "income": 40_000} for spelling in spellings])
    assert risks == [risks[0]] * 5
    assert risks[0] > 0.8
