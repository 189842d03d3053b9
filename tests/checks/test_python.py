"""The Python package, as it is installed."""

import asyncio
import datetime
import decimal
import io
import pathlib
import subprocess
import sys
import threading

import harness
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import scorenet
import synthetic


@pytest.fixture
def client(server):
    with scorenet.Client(server.address) as connected:
        yield connected


def printed(server, *words):
    frame = pd.read_csv(io.StringIO(server.run("predict", *words)), keep_default_na=False)
    return frame.astype({name: np.float32 for name in frame if name.startswith("p_")})


def test_a_frame_trains_and_scores_as_its_file_does(server, client, tmp_path):
    path = harness.sample(tmp_path / "loans.csv", "loans", 9_000)
    frame = pd.read_csv(path).set_index("loan_id", drop=False)
    version = client.train(
        "m", frame, label="status", positive="bad", scorecard=dict(base_score=600, base_odds=50, points_to_double=20)
    )
    server.run("train", "file", path, "--label", "status", "--positive", "bad", "--scorecard", "600,50,20")
    assert version.live and repr(version).startswith("m@1 is live\n  9,000 rows") and "<table" in version._repr_html_()
    frame.iloc[8_000, frame.columns.get_loc("home")] = "boat"
    frame.to_csv(path, index=False, float_format="%.15g")
    with pytest.warns(scorenet.ScorenetWarning, match="row 8001, home"):
        scores = client.predict("m", frame, explain=True)
    pd.testing.assert_frame_equal(
        scores, printed(server, "file", path, "--explain").set_index(frame.index), atol=0, rtol=1e-6
    )
    np.testing.assert_array_equal(scores["p_bad"], printed(server, "m", path)["p_bad"])


DAYS = ["2021-03-04 05:06:07", "2023-11-30 23:00:00", ""]
ZONED = ["2021-03-04T05:06:07+01:00", "2023-11-30T00:30:00+01:00", ""]
FORMS = {
    "numbers": (
        ["0.1", "3", ""],
        [
            pd.Series([0.1, 3, None]),
            pd.Series([0.1, 3, None], dtype="float32"),
            pd.Series([0.1, 3, None], dtype="Float64"),
            pd.Series([decimal.Decimal("0.10"), decimal.Decimal("3.00"), decimal.Decimal("NaN")]),
            pd.Series([np.float32(0.1), np.int8(3), pd.NA], dtype=object),
            pd.Series([0.1, 3, None], dtype="category"),
            pd.Series([0.1, 3, np.nan], dtype="Sparse[float]"),
            pd.Series([0.1, "3", None]),
        ],
    ),
    "long codes": (
        [str(2**60), str(2**60 + 1), ""],
        [
            pd.Series([2**60, 2**60 + 1, None], dtype="Int64"),
            pd.Series([2**60, np.uint64(2**60 + 1), None], dtype=object),
            pd.Series([decimal.Decimal(2**60), decimal.Decimal(2**60 + 1), None]),
            pd.Series([2**60, 2**60 + 1, np.nan], dtype=object),
        ],
    ),
    "levels": (
        ["caf\u00e9", "x" * 300, ""],
        [
            pd.Series(["caf\u00e9", "x" * 300, missing], dtype=kind)
            for missing, kind in [
                (None, object),
                (np.nan, object),
                (pd.NA, object),
                (pd.NA, "string"),
                (None, "category"),
            ]
        ],
    ),
    "flags": (["true", "false", ""], [pd.Series([True, False, None], dtype=kind) for kind in (object, "boolean")]),
    "times": (
        DAYS,
        [
            pd.to_datetime(pd.Series(DAYS)),
            pd.to_datetime(pd.Series(DAYS)).astype(object),
            pd.Series([np.datetime64(DAYS[0]), datetime.datetime.fromisoformat(DAYS[1]), pd.NaT], dtype=object),
        ],
    ),
    "zones": (
        ZONED,
        [pd.to_datetime(pd.Series(ZONED), utc=True).dt.tz_convert(zone) for zone in ("UTC", "Asia/Kolkata")],
    ),
    "days": (
        ["2021-03-04", "2023-11-01", ""],
        [
            pd.Series([datetime.date(2021, 3, 4), datetime.date(2023, 11, 1), None]),
            pd.Series(["2021-03-04", "2023-11-01", None], dtype="period[D]"),
        ],
    ),
}


@pytest.mark.parametrize("kind", FORMS)
def test_each_python_form_of_a_value_scores_as_its_text(model, client, kind):
    texts, forms = FORMS[kind]
    model.train(
        synthetic.risky("x", synthetic.one_of(texts, texts[0])),
        *(["--type", "x=category"] if kind == "long codes" else []),
    )
    expected = np.float32(model.risks([{"x": text, "income": 1e4 * 5} for text in texts]))
    assert expected[0] > 0.8 and expected[1] < 0.2
    for series in forms:
        frame = pd.DataFrame({"x": series, "income": 50_000})
        np.testing.assert_array_equal(client.predict("m", frame)["p_bad"], expected, str(series))
        records = [{"x": value, "income": 50_000} for value in series]
        np.testing.assert_array_equal(client.predict("m", records)["p_bad"], expected, str(series))


def test_arrays_sparse_matrices_texts_and_label_sets(client):
    random = np.random.default_rng(0)
    inputs = random.standard_normal((5_000, 300)) * (random.random((5_000, 300)) < 0.3)
    client.train("m", scipy.sparse.coo_matrix(inputs), (inputs[:, 0] > 0) * 1.0, hidden=[], weights=np.ones(5_000))
    dense = client.predict("m", inputs)
    assert (dense["label"] == np.where(inputs[:, 0] > 0, "1", "0")).mean() > 0.9
    np.testing.assert_allclose(client.predict("m", scipy.sparse.csr_array(inputs))["p_1"], dense["p_1"], atol=1e-5)
    client.train(
        "tags",
        ["very good food", "very slow staff", "good but slow"] * 30,
        [["good"], ["slow"], ["good", "slow"]] * 30,
        types={"text": "text"},
    )
    assert client.predict("tags", ["good but slow"])["labels"].tolist() == [["good", "slow"]]


def test_files_score_as_their_frame_does(client, loans, tmp_path):
    frame = pd.read_csv(loans)
    client.train("m", loans, "status")
    expected = client.predict("m", frame)
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_csv(tmp_path / "a.tsv.gz", sep="\t", index=False)
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    with pd.ExcelWriter(tmp_path / "a.XLSX", engine="openpyxl") as book:
        frame.to_excel(book, index=False, startrow=2, startcol=1)
        book.sheets["Sheet1"]["A1"] = "Loans of the year"
    for name in ["a.parquet", "a.tsv.gz", "a.jsonl", "a.XLSX"]:
        pd.testing.assert_frame_equal(client.predict("m", tmp_path / name), expected)
    (tmp_path / "ragged.csv").write_text("a,b\n1\n")
    with pytest.raises(scorenet.InvalidInput, match="ragged.csv"):
        client.predict("m", tmp_path / "ragged.csv")


def test_a_models_life(server, client, loans):
    frame = pd.read_csv(loans)
    client.train("m", frame[:1000], "status", validation=frame[1000:], ignore="age")
    assert client.update("m", frame[1000:]).number == 2
    assert client.threshold("m", 0.3, positive="bad").info.threshold == 0.3
    with pytest.warns(scorenet.ScorenetWarning, match="held back"):
        assert not client.train("m", frame, "home", reset="all").live
    measures = client.evaluate("m", frame, against="m@1", by="home")
    assert measures["evaluation"]["roc_auc"] == server.json("evaluate", "m", loans)["evaluation"]["roc_auc"]
    with pytest.raises(scorenet.Conflict):
        client.promote("m@4")
    assert client.promote("m@1", expected=3) == 3
    assert client.import_model("copy", client.export_model("m")).fields.loc["age", "left_out"] == "ignored"
    assert client.models() == {"copy": {"live": 1}, "m": {"live": 1}}
    one = asyncio.run(client.predict_async("m", frame.iloc[0].to_dict()))
    assert one["p_bad"][0] == asyncio.run(client.predict_async("copy", frame))["p_bad"][0]
    assert client.drift("m")["rows"] == 1
    assert client.prune("m", keep=1) == [2, 3]
    client.delete("m@4")
    assert [version.number for version in client.versions("m")] == [1]


def test_failures_name_their_cause_and_store_nothing(client, loans):
    frame = pd.read_csv(loans)
    with pytest.raises(scorenet.NotFound):
        asyncio.run(client.predict_async("m", frame[:1]))
    for words, arguments in [
        ("positve", {"positve": "bad"}),
        ("shape", {"validation": np.zeros(3)}),
        ("cannot take", {"epochs": "many"}),
    ]:
        with pytest.raises(scorenet.InvalidInput, match=words):
            client.train("m", frame, "status", **arguments)
    with pytest.raises(ValueError, match="1500 rows and 2 labels"):
        client.train("m", frame, ["a", "b"])
    assert client.models() == {}
    client.train("m", frame, "status")
    for words, rows in [
        ("no rows", frame[:0]),
        ("income", [frame.iloc[0].to_dict(), frame.iloc[1].drop("income").to_dict()]),
    ]:
        with pytest.raises(scorenet.InvalidInput, match=words):
            client.predict("m", rows)


def test_calls_are_retried_across_a_restart(server, client, loans):
    client.train("m", loans, "status")
    many = pd.concat([pd.read_csv(loans)] * 4)
    for call in (lambda: client.predict("m", many), lambda: asyncio.run(client.predict_async("m", many[:1]))):
        server.__exit__()
        (starting := threading.Timer(0.1, server.__enter__)).start()
        assert len(call()) > 0
        starting.join()
    server.__exit__()
    with pytest.raises(scorenet.Unavailable):
        client.show("m")


def test_a_local_server_is_private_and_ends_with_python(tmp_path, monkeypatch):
    monkeypatch.setenv("SCORENET_DATABASE", "not for this server")
    with scorenet.local(tmp_path / "kept") as client:
        client.train("m", [[0], [1]], ["no", "yes"])
        with pytest.raises(scorenet.Unavailable, match="another server is using it"):
            scorenet.local(tmp_path / "kept")
    program = """if True:
        import os, scorenet, sys
        client = scorenet.local(sys.argv[1])
        print(*client.models(), client.address, flush=True)
        os.abort()"""
    name, address = subprocess.run(
        [sys.executable, "-c", program, tmp_path / "kept"], cwd=tmp_path, capture_output=True, text=True
    ).stdout.split()
    assert name == "m"
    assert harness.eventually(lambda: not pathlib.Path(address.removeprefix("unix:")).parent.exists())


def test_the_wheel_from_a_git_url_trains_and_predicts_in_a_fresh_environment(tmp_path, loans):
    source = f"git+{harness.ROOT.as_uri()}#subdirectory=client/python"
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, source], check=True)
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    subprocess.run([tmp_path / "venv/bin/pip", "install", "-q", "--no-compile", *tmp_path.glob("*.whl")], check=True)
    program = """if True:
        import pandas as pd, scorenet
        frame = pd.read_csv("loans.csv")
        with scorenet.local() as client:
            client.train("loans", frame, label="status")
            print((client.predict("loans", frame)["label"] == frame["status"]).mean())"""
    assert float(subprocess.check_output([tmp_path / "venv/bin/python", "-c", program], cwd=tmp_path)) > 0.75


def test_what_could_be_misread_is_refused(client, loans, tmp_path):
    frame = pd.read_csv(loans)
    with pytest.raises(scorenet.InvalidInput, match="another order"):
        client.train("m", frame.sort_values("age").drop(columns="status"), frame["status"])
    with pytest.raises(scorenet.InvalidInput, match="in the order of the rows"):
        client.train("m", frame.drop(columns="status"), frame["status"].to_dict())
    client.train("m", frame, "status")
    frame.assign(income="1,250").to_csv(tmp_path / "commas.tsv", sep="\t", index=False)
    frame.assign(income="=1983*12").to_excel(tmp_path / "formulas.xlsx", index=False)
    for words, rows in [
        ("formula in C2", tmp_path / "formulas.xlsx"),
        ("1,250", tmp_path / "commas.tsv"),
        ("dictionary of lists", frame[:2].to_dict("list")),
        ("masked", np.ma.masked_equal([[1, 2]], 2)),
    ]:
        with pytest.raises(scorenet.InvalidInput, match=words):
            client.predict("m", rows)


def test_a_files_empty_row_does_not_shift_the_scores(client, loans, tmp_path):
    frame = pd.read_csv(loans)
    client.train("m", frame, "status")
    gapped = frame[:4].drop(index=1).reindex(range(4))
    gapped.to_csv(tmp_path / "a.csv", index=False)
    gapped.to_excel(tmp_path / "a.xlsx", index=False)
    for name in ("a.csv", "a.xlsx"):
        assert client.predict("m", tmp_path / name)["p_bad"].equals(client.predict("m", frame.loc[[0, 2, 3]])["p_bad"])


def test_a_files_own_spellings_score_alike(client, loans, tmp_path):
    frame = pd.read_csv(loans)
    client.train("m", frame, "status")
    expected = client.predict("m", frame)["p_bad"]
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        frame.assign(debt_ratio=frame["debt_ratio"].str.rstrip("%").astype(float) / 100).to_excel(book, index=False)
        for cell in book.sheets["Sheet1"]["D"]:
            cell.number_format = "0.0%"
    frame.set_index("income").to_parquet(tmp_path / "a.parquet")
    german = frame.assign(
        opened=pd.to_datetime(frame["opened"]).dt.strftime("%d/%m/%Y"),
        debt_ratio=frame["debt_ratio"].str.replace(".", ","),
    )
    german.to_csv(tmp_path / "a.tsv", sep="\t", decimal=",", index=False)
    for name, spelling in [
        ("a.xlsx", None),
        ("a.parquet", None),
        ("a.tsv", {"date_order": "day_first", "decimal": "comma"}),
    ]:
        np.testing.assert_array_equal(client.predict("m", tmp_path / name, format=spelling)["p_bad"], expected)
