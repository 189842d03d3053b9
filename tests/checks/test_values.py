"""No two values become one, and none is lost, without the summary saying so."""

import datetime
import json
import random

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file
from synthetic import one_of, points, risky


def labelled(names, count=240):
    """Each class has a stretch of x to itself."""
    dice = random.Random(1)
    return [{"x": round(i % len(names) * 5 + dice.random(), 3), "y": names[i % len(names)]} for i in range(count)]


def asking(field, *cells):
    return [{field: cell, "income": 50_000} for cell in cells]


def test_section_numbers_are_classes_of_their_own_and_floats_join_their_integers(model):
    info = model.train(labelled(["2.1", "2.10", "1", "1.0"]), label="y")
    assert info["classes"] == ["1", "2.1", "2.10"]
    assert 'the label "1.0" in 60 rows was joined with "1"' in model.summary()
    assert [answer["label"] for answer in model.predict([{"x": 0.5}, {"x": 5.5}])] == ["2.1", "2.10"]
    assert '"2.100" is not one of the classes' in model.attempt("update", [{"x": 1, "y": "2.100"}]).stderr


def test_letter_cases_are_joined_by_name_unless_they_are_declared(model):
    rows = labelled(["AA", "Aa", "Aa", "B"])
    assert model.train(rows, label="y")["classes"] == ["Aa", "B"]
    assert 'the label "AA" in 60 rows was joined with "Aa"' in model.summary()
    info = model.train(rows, "--classes", "AA,Aa,B", "--positive", "Aa", "--promote", "always", label="y")
    assert [each["support"] for each in info["evaluation"]["classes"]] == [60, 120, 60]
    assert model.evaluate([{"x": 15.5, "y": "b"}])["accuracy"] == 1


def test_a_label_is_text_unless_it_came_as_a_list_or_is_split(model):
    info = model.train(labelled(["[0,10]", "[10,20]"]), label="y")
    assert (info["classes"], info["multi_label"]) == (["[0,10]", "[10,20]"], False)
    info = model.train(labelled([[0, 10], [10], []]), "--promote", "always", name="rows.jsonl", label="y")
    assert (info["classes"], info["multi_label"], info["training"]["rows"]) == (["0", "10"], True, 240)
    info = model.train(labelled(['["a","b"]', "b|c", "[]"]), "--label-separator", "|", "--promote", "always", label="y")
    assert (info["classes"], info["training"]["rows"]) == (["a", "b", "c"], 240)


@pytest.mark.parametrize(
    ("names", "flags", "classes"),
    [
        (["NA", "EU", "APAC"], [], ["APAC", "EU", "NA"]),
        (["NA", "Europe", "Asia", ""], [], ["Asia", "Europe", "NA"]),
        (["NA", "good", "bad"], ["--classes", "good,bad,NA"], ["good", "bad", "NA"]),
        (["null", "good", "bad"], ["--label-map", "null=N/A"], ["bad", "good", "N/A"]),
        (["F", "N", "T"], [], ["F", "N", "T"]),
    ],
)
def test_a_class_is_kept_where_its_column_or_a_setting_shows_it(model, names, flags, classes):
    assert model.train(labelled(names), *flags, label="y")["classes"] == classes


@pytest.mark.parametrize("names", [["NA", "good", "bad"], ["NA", "YES", "NO"]])
def test_otherwise_na_is_no_label_and_the_summary_names_the_flag(model, names):
    info = model.train(labelled(names), label="y")
    assert (len(info["classes"]), info["training"]["unlabelled_rows"]) == (2, 80)
    assert model.field("x")["min"] >= 5
    assert (
        'the label "NA" in 80 rows was read as missing; if it is a class, list the classes with --cl' in model.summary()
    )


@pytest.mark.parametrize(
    ("levels", "flags"),
    [
        (["NA", "BW", "ZA", ""], []),
        (["NA", "BW", "ZA"], []),
        (["N/A", "Botswana", ""], []),
        (["null", "Botswana", ""], ["--special", "country=null"]),
        (["NA", "Botswana", ""], ["--order", "country=NA,Botswana"]),
    ],
)
def test_a_level_is_kept_apart_from_missing(model, levels, flags):
    model.train(risky("country", one_of(levels, levels[0])), *flags)
    level, blank = model.risks(asking("country", levels[0], ""))
    assert level > 0.85 and blank < 0.45


def test_otherwise_na_is_missing_and_the_summary_names_the_flag(model):
    model.train(risky("home", one_of(["NA", "rent", "Rent", "own"], "NA")))
    assert len(set(model.risks(asking("home", "NA", "")))) == 1
    assert "read as missing; if it is a level, say so with --special" in model.summary()
    assert "joins spellings of one level" in model.summary()


def test_codes_keep_their_zeros_and_a_number_finds_its_level(model):
    model.train(risky("kind", one_of(["042", "0042", "42", "0117"], "42")), "--type", "kind=category")
    assert model.field("kind")["levels"] == 4
    text = model.risks(asking("kind", "42", "042", "0042", "0117"))
    assert text[0] > 0.85 and max(text[1:]) < 0.15
    assert model.risks(asking("kind", 42, 42.0, 117), name="rows.jsonl") == [text[0], text[0], text[3]]
    assert 'scored as "0117"' in model.predict(asking("kind", "117"))[0]["warnings"][0]


def test_long_integers_stay_apart(model):
    codes = [2**60, 2**60 + 1]
    model.train(risky("kind", one_of(codes, codes[0])), name="rows.jsonl")
    first, second = model.risks(asking("kind", *codes), name="rows.jsonl")
    assert first > 0.85 and second < 0.15
    assert model.risks(asking("kind", *codes)) == [first, second]


def test_a_declared_order_keeps_letter_cases_apart(model):
    model.train(risky("rating", one_of(["AA", "Aa", "B"], "Aa")), "--order", "rating=AA,Aa,B")
    upper, mixed = model.risks(asking("rating", "AA", "Aa"))
    assert upper < 0.15 and mixed > 0.85


def test_letter_codes_are_a_category(model):
    model.train(risky("job", one_of("FNT", "F")))
    assert model.field("job")["type"] == "CATEGORY"
    f, n = model.risks(asking("job", "F", "N"))
    assert f > 0.85 and n < 0.15


@pytest.mark.parametrize(("pattern", "days"), [("%F %T", 90), ("%F %T", 1), ("%T", 1), ("%d %b %Y %I:%M %p", 90)])
def test_the_time_of_day_is_learned(model, pattern, days):
    def moment(dice):
        time = datetime.datetime(2024, 1, 1) + datetime.timedelta(seconds=dice.randrange(days * 86_400))
        return time.strftime(pattern), time.hour < 6

    assert model.train(risky("paid_at", moment))["evaluation"]["roc_auc"] > 0.85
    night, noon = model.risks(asking("paid_at", *(datetime.datetime(2024, 6, 3, h).strftime(pattern) for h in (3, 13))))
    assert night > 0.7 and noon < 0.2


@pytest.mark.parametrize(("zone", "same"), [("Z", "2024-01-05T03:00+00:00"), ("", "2024-01-05T12:00")])
def test_a_zone_counts_only_if_training_had_zones(model, zone, same):
    def moment(dice):
        hour = dice.randrange(24)
        return f"2024-01-{dice.randrange(1, 29):02}T{hour:02}:00{zone}", hour < 6

    model.train(risky("paid_at", moment))
    assert len(set(model.risks(asking("paid_at", "2024-01-05T12:00+09:00", same)))) == 1


def opened(dice):
    day = datetime.date(2022, 1, 1) + datetime.timedelta(days=dice.randrange(730))
    return day.isoformat(), day.year == 2023


def test_a_date_far_outside_training_is_warned_of_and_next_years_is_not(model):
    model.train(risky("opened", opened))
    answers = model.predict(asking("opened", "1900-01-01", "9999-12-31", "2025-06-01"))
    assert ["far outside" in "".join(answer["warnings"]) for answer in answers] == [True, True, False]


def test_postcodes_are_a_category(model):
    codes = random.Random(1).sample(range(10_000, 99_999), 120)

    def postcode(dice):
        position = dice.randrange(len(codes))
        return codes[position], position % 2 == 0

    assert model.train(risky("zip_code", postcode, 1800))["evaluation"]["roc_auc"] > 0.9
    assert model.field("zip_code")["type"] == "CATEGORY"


@pytest.mark.parametrize(("name", "repeats"), [("Unnamed: 0", 0), ("loan_id", 12), ("rownames", 0)])
def test_an_index_or_an_id_is_left_out(model, name, repeats):
    ids = random.Random(1).sample(range(3000), 600)
    rows = [{name: number, **row} for number, row in zip(ids, points(600, 1), strict=True)]
    model.train(rows + [{**row, "a": 0} for row in rows[:repeats]])
    assert model.field(name)["left_out"] == "identifier"


@pytest.mark.parametrize("flags", [["--type", "queue_no=number"], ["--increasing", "queue_no", "--positive", "bad"]])
def test_a_declared_or_constrained_field_is_kept(model, flags):
    model.train(
        [{**row, "queue_no": i, "status": "bad" if i > 300 else "good"} for i, row in enumerate(points(600, 1))], *flags
    )
    assert model.field("queue_no")["left_out"] == ""
    assert model.evaluate([{**row, "queue_no": 590, "status": "bad"} for row in points(50, 2)])["accuracy"] == 1


def test_pythons_none_and_nat_are_missing_unless_training_saw_that_level(model):
    dice = random.Random(2)
    rows = [
        {**row, "opened": opened(dice)[0], "extras": dice.choice(["None", "pool"]), "member": dice.choice("YN")}
        for row in risky("home", one_of(["rent", "own", ""], ""))
    ]
    model.train(rows)
    blank = {"home": "", "income": "", "opened": "", "member": "", "extras": "None"}
    spelled = {"home": "None", "income": "None", "opened": "NaT", "member": "None", "extras": "None"}
    answers = model.predict([blank, spelled])
    assert answers[0] == answers[1]
    assert answers[0]["probabilities"]["bad"] > 0.8
    assert not any(warning.startswith("extras") for warning in answers[0]["warnings"])


@pytest.mark.parametrize(
    ("name", "flags"), [("rows.csv", []), ("rows.csv", ["--decimal", "point"]), ("rows.jsonl", [])]
)
def test_a_number_reads_the_same_beside_a_missing_one(model, name, flags):
    model.train(risky("size", lambda dice: (size := dice.randrange(6, 1997), size < 500)))
    (alone,) = model.risks(asking("size", 1.125), *flags, name=name)
    assert alone == model.risks(asking("size", 1.125, "NA"), *flags, name=name)[0] > 0.8


def test_each_column_settles_its_own_decimal_mark(model, server, tmp_path):
    model.train(risky("rate", lambda dice: (rate := round(dice.uniform(0, 9), 2), rate > 5)))
    expected = model.risks([{"rate": 7.25, "income": 23_800}, {"rate": 1.5, "income": 41_000.5}])
    (tmp_path / "mixed").write_text("rate;income\n7.25;23.800\n1.5;41.000,50\n")
    assert [answer["probabilities"]["bad"] for answer in server.predict("m", tmp_path / "mixed")] == expected
    (tmp_path / "doubtful").write_text("rate,income\n7.25,23.800\n1.5,41.000\n")
    assert (
        "could have a decimal point or a thousands mark" in server.attempt("predict", "m", tmp_path / "doubtful").stderr
    )
    assert len(server.predict("m", tmp_path / "doubtful", "--decimal", "point")) == 2


def test_the_date_order_of_training_reads_a_lone_row(model):
    def day_first(dice):
        day, is_risky = opened(dice)
        return datetime.date.fromisoformat(day).strftime("%d/%m/%Y"), is_risky

    model.train(risky("opened", day_first))
    assert model.risks(asking("opened", "01/02/2023")) == model.risks(asking("opened", "2023-02-01"))


@pytest.mark.parametrize("cells", [("20%", "0.2"), ("$20", "€20"), ("{} sqft", "{} sqm")])
def test_mixed_units_are_an_error(model, cells):
    rows = [{**row, "size": cells[i % 2].format(i)} for i, row in enumerate(points(200, 1))]
    assert 'field "size" mixes' in model.attempt("train", rows, "--label", "status").stderr


def test_another_unit_is_not_scored_unconverted(model):
    model.train(risky("debt", lambda dice: (f"${(debt := dice.randrange(900))}", debt > 500)))
    assert "is in €, but training had $" in model.attempt("predict", asking("debt", "€400")).stderr


@pytest.mark.parametrize("last", ["Total,60,5", "Total,,5", "Corner Shop,,"])
def test_a_real_last_row_is_scored(model, server, tmp_path, last):
    model.train([{**row, "age": 30} for row in risky("shop", one_of(["Total", "Grocer"], "Total"))])
    (tmp_path / "asked").write_text(f"shop,income,age\nGrocer,20,3\n{last}\n")
    assert len(server.predict("m", tmp_path / "asked")) == 2


def test_multi_label_libsvm_as_scikit_learn_writes_it(server, tmp_path):
    x = np.random.default_rng(1).normal(size=(400, 4))
    dump_svmlight_file(x, (x[:, :3] > 0).astype(int), str(tmp_path / "rows"), zero_based=False, multilabel=True)
    info = server.json("train", "m", tmp_path / "rows")["info"]
    assert (info["classes"], info["multi_label"], info["training"]["rows"]) == (["0", "1", "2"], True, 400)
    assert info["evaluation"]["micro_f1"] > 0.9


def test_a_record_holds_no_cell_that_one_row_has(model, server):
    dice = random.Random(1)
    rows = [{**row, "note": dice.choice(["a", "b"]), "debt": dice.randrange(9000)} for row in points(90, 1)]
    rows[0].update(debt="call Secret Name", note="Secret Street")
    for row in rows[1:20]:
        row["debt"] = "refused"
    model.train(rows)
    model.attempt("update", [{**rows[30], "note": "Secret Lane"}])
    model.predict(rows)
    shown = [server.json("show", "m@1"), server.json("show", "m@2"), server.json("drift", "m")]
    server.run("export", "m", "-o", model.folder / "file")
    assert "Secret" not in json.dumps(shown)
    assert b"Secret" not in (model.folder / "file").read_bytes()
    assert model.field("debt")["type"] == "NUMBER"
