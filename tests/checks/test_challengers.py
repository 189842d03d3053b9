"""Splits and shadows, comparisons, and the reasons that an applicant can be sent."""

import io

import harness
import numpy as np
import pandas as pd
import pytest
import scorenet
import synthetic
from postgres import Postgres

pytestmark = pytest.mark.filterwarnings("ignore::scorenet.ScorenetWarning")


def versions(answers):
    return [answer["version"] for answer in answers]


def test_a_split_gives_each_id_to_one_version_on_every_replica(tmp_path, loans):
    rows = synthetic.read(path := harness.sample(tmp_path / "many.csv", "loans", 5_000, seed=2))
    for row in rows[::50]:
        row["home"] = "boat"
    synthetic.write(path, rows)
    with (
        Postgres() as database,
        harness.Server(tmp_path / "one", "--database", database.url) as one,
        harness.Server(tmp_path / "two", "--database", database.url, *harness.HTTP) as two,
        scorenet.Client(two.address) as client,
    ):
        one.run("train", "m", loans, "--label", "status", "--positive", "bad", "--scorecard", "600,50,20")
        one.run("train", "m", loans, "--ignore", "grade", "--promote", "never")
        alone = [one.predict(f"m@{version}", path, "--explain") for version in (1, 2)]
        one.run("split", "m@2", "--share", 0.2)
        by_row = versions(one.predict("m", path))
        assert harness.eventually(lambda: client.predict("m", pd.read_csv(path))["version"].tolist() == by_row)

        one.run("record", "m", "--id", "loan_id")
        mixed = one.predict("m", path, "--explain")
        assert versions(mixed) != by_row and 900 < versions(mixed).count(2) < 1100 and 900 < by_row.count(2) < 1100
        assert mixed == [alone[answer["version"] - 1][i] for i, answer in enumerate(mixed)]
        assert versions(sorted(two.decisions("m"), key=lambda decision: decision["id"])) == versions(mixed)
        richer = [{**row, "income": 90_000} for row in rows[:50]]
        assert harness.eventually(
            lambda: (
                versions(two.post("/v1/models/m:predict", {"records": richer})["predictions"]) == versions(mixed[:50])
            )
        )
        tensors = [
            {"name": name, "datatype": "BYTES", "shape": [50], "data": [row[name] for row in rows[:50]]}
            for name in rows[0]
        ]
        assert two.post("/v2/models/m/infer", {"inputs": tensors})["outputs"][-1]["data"] == list(
            map(str, versions(mixed[:50]))
        )
        assert pd.read_csv(io.StringIO(one.run("predict", "m", path)))["version"].tolist() == versions(mixed)

        one.run("split", "m@2", "--share", 0.5)
        assert all(np.array(versions(one.predict("m", path))) >= versions(mixed))
        assert set(versions(one.predict("m@1", path))) == {1}
        assert "end the split" in one.attempt("delete", "m@2", "--force").stderr
        one.run("split", "m", "--off")
        assert harness.eventually(lambda: set(versions(two.predict("m", path))) == {1})


def test_a_challenger_must_be_able_to_answer_the_same_callers(server, loans):
    server.run("train", "m", loans, "--label", "status", "--ignore", "age")
    server.attempt("train", "m", loans, "--reset", "ignore")
    server.run("train", "m", loans, "--promote", "never")
    for words, flags in [
        ('new field "age"', ["m@2", "--share", 0.1]),
        ("is live", ["m@1", "--share", 0.1]),
        ("a share from", ["m@3", "--share", 10]),
        ("turn recording on", ["m@3", "--shadow"]),
    ]:
        assert words in server.attempt("split", *flags).stderr
    assert server.json("split", "m")["challenger"] == 0


def test_a_shadow_is_only_recorded_and_its_failure_touches_no_caller(lender, loans, tmp_path):
    lender.run("train", "m", harness.sample(tmp_path / "more.csv", "loans", 20_000, seed=3), "--promote", "never")
    lender.run("split", "m@2", "--shadow")
    later = harness.sample(tmp_path / "later.csv", "loans", 4_000, seed=2)
    assert lender.predict("m", later) == lender.predict("m@1", later, "--back-test")
    assert harness.eventually(lambda: all("shadow" in decision for decision in lender.decisions("m")))
    shadowed = [
        decision["shadow"]["probabilities"] for decision in sorted(lender.decisions("m"), key=lambda d: d["id"])
    ]
    assert shadowed == [answer["probabilities"] for answer in lender.predict("m@2", later, "--back-test")]
    lender.run("outcomes", "m", later)
    (shadow,) = lender.json("evaluate", "m", "--recorded")["recorded"]["shadows"]
    for name, difference in lender.json("evaluate", "m@2", later, "--against", "m@1")["comparison"].items():
        assert shadow["comparison"][name] == pytest.approx(difference)
    assert shadow["comparison"]["log_loss"]["high"] < 0 and "better" in lender.run("evaluate", "m", "--recorded")

    lender.sql("UPDATE scorenet_versions SET model_checksum = 1 WHERE version = 2")
    lender.restart()
    assert versions(lender.predict("m", loans)) == [1] * 1500


def test_if_better_needs_a_gain_beyond_noise(model):
    model.train(synthetic.points(2_000, seed=1))
    validation = model.file(synthetic.points(300, seed=9), "validation.csv")
    reasons = []
    for seed in range(2, 8):
        model.attempt("train", synthetic.points(2_000, seed), "--validation", validation, "--promote", "if-better")
        reasons.append(model.server.json("history", "m")["changes"][0]["what"])
    assert model.live() == 1 and any("within the noise of 300 rows" in reason for reason in reasons)


def test_numbers_and_dates_are_measured_in_bands(server, loans):
    server.run("train", "m", loans, "--label", "status", "--ignore", "age")
    frame = pd.read_csv(loans)

    def groups(column):
        return {
            g["value"]: g["evaluation"]["rows"]
            for g in server.json("evaluate", "m", loans, "--by", column)["evaluation"]["groups"]
        }

    for column in ("age", "income"):
        bands = groups(column)
        assert bands.pop("", 0) == frame[column].isna().sum() and len(bands) == 5
        assert all(
            rows == frame[column].between(*map(float, band.split(" to "))).sum() > 200 for band, rows in bands.items()
        )
    assert groups("late_payments") == frame["late_payments"].astype(str).value_counts().to_dict()
    assert groups("opened") in [frame["opened"].str[:length].value_counts().to_dict() for length in (4, 7)]


def test_reasons_get_codes_are_joined_and_are_inherited(server, loans, tmp_path):
    reasons = tmp_path / "reasons.csv"
    reasons.write_text(
        'Field;Code;Wording\nincome;01;"Income is low; debts are high"\nDebt Ratio;01;\n\ngrade;02;Credit grade\n'
    )
    trained = server.attempt("train", "m", loans, "--label", "status", "--positive", "bad", "--reasons", reasons)
    assert 'the model uses "age", which lenders' in trained.stderr and 'no code for "age", "employed"' in trained.stderr
    assert "barred" not in server.attempt("train", "m", loans, "--ignore", "age").stderr
    joined = 0
    for answer in server.predict("m", loans, "--explain"):
        parts, given = answer["explanation"]["contributions"], answer["explanation"]["reasons"]
        coded = [reason for reason in given if reason["field"] in ("income", "debt_ratio")]
        assert len(coded) <= 1 and all(reason["contribution"] >= 0.05 for reason in given)
        for reason in coded:
            joined += 1
            assert (reason["code"], reason["wording"]) == ("01", "Income is low; debts are high")
            assert reason["contribution"] == pytest.approx(parts["income"] + parts["debt_ratio"], abs=1e-5)
    assert joined > 300 and "02 Credit grade: +" in server.run("predict", "m", loans, "--explain")
    for words, text in [
        ('is "income" meant', "incme,1,Low"),
        ("two wordings", "income,1,Low\nhome,1,Rents"),
        ("no wording", "income,1,"),
    ]:
        reasons.write_text(f"field,code,wording\n{text}\n")
        assert words in server.attempt("train", "m", loans, "--reasons", reasons).stderr
