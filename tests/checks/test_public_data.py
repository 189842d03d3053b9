"""What the docs claim of public data sets."""

import csv
import gzip
import json
import math

import pytest


def test_a1a_reaches_its_accuracy_and_outlives_a_kill(server, data):
    server.run("train", "m", data / "libsvm/a1a")
    assert server.json("evaluate", "m", data / "libsvm/a1a.t")["evaluation"]["accuracy"] >= 0.835
    before = server.run("predict", "m", data / "libsvm/a1a.t")
    server.restart()
    assert server.run("predict", "m", data / "libsvm/a1a.t") == before


def test_credit_data_is_explained_and_constrained_at_little_cost(server, data, tmp_path):
    train, test = data / "credit_data/train.csv.gz", data / "credit_data/test.csv.gz"
    server.run("train", "m", train, "--label", "Status", "--positive", "bad")
    server.run("train", "m", train, "--decreasing", "Income")
    both = server.json("evaluate", "m", test, "--against", "m@1")
    assert both["evaluation"]["roc_auc"] > both["against"]["evaluation"]["roc_auc"] - 0.01
    for answer in server.predict("m@1", test, "--explain") + server.predict("m", test, "--explain"):
        why, p = answer["explanation"], answer["probabilities"]
        assert why["baseline"] + sum(why["contributions"].values()) == pytest.approx(
            math.log(p["bad"] / p["good"]), abs=0.001
        )

    with gzip.open(test, "rt") as file, (tmp_path / "sweep.csv").open("w") as sweep:
        rows = list(csv.DictReader(file))[:50]
        writer = csv.DictWriter(sweep, rows[0])
        writer.writeheader()
        writer.writerows({**row, "Income": step / 2} for row in rows for step in range(2000))
    risks = [answer["probabilities"]["bad"] for answer in server.predict("m", tmp_path / "sweep.csv")]
    assert all(risks[i] <= risks[i - 1] for i in range(len(risks)) if i % 2000)


@pytest.mark.parametrize(
    ("name", "label"), [("credit_data", "Status"), ("hmeq", "BAD"), ("sentence_polarity", "label"), ("trec", "label")]
)
def test_an_update_of_one_class_costs_under_a_point(server, data, tmp_path, name, label):
    with gzip.open(data / name / "train.csv.gz", "rt") as file:
        rows = list(csv.DictReader(file))
    fresh = [row for row in rows if row[label] == rows[0][label]][:100]
    for part, chosen in [("fresh", fresh), ("old", [row for row in rows if row not in fresh])]:
        with (tmp_path / part).open("w") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(chosen)
    server.run("train", "m", tmp_path / "old", "--label", label)
    server.run("update", "m", tmp_path / "fresh")
    both = server.json("evaluate", "m", data / name / "test.csv.gz", "--against", "m@1")
    assert both["evaluation"]["accuracy"] > both["against"]["evaluation"]["accuracy"] - 0.01


def test_every_table_trains_with_no_flag_but_its_label(server, data):
    tables = [spec for spec in json.loads((data / "datasets.json").read_text()) if spec["kind"] == "tabular"]
    assert tables
    excesses = []
    for spec in tables:
        ignored = ["--ignore", ",".join(spec["ignore"])] if spec["ignore"] else []
        folder = data / spec["name"]
        info = server.json("train", spec["name"], folder / "train.csv.gz", "--label", spec["label"], *ignored)["info"]
        fresh = server.json("evaluate", spec["name"], folder / "test.csv.gz")["evaluation"]
        auc = fresh["roc_auc"]
        excesses.append(info["evaluation"]["roc_auc"] - auc)
        # The standard error of an AUC is at most sqrt(AUC * (1 - AUC) / the rows of the rarest class).
        rarest = min(measures["support"] for measures in fresh["classes"] if measures["support"] > 0)
        assert excesses[-1] < 0.005 + 2 * (auc * (1 - auc) / rarest) ** 0.5, spec["name"]
    assert sum(excesses) / len(excesses) < 0.005


ADULT = "age,work,weight,school,years,marriage,job,family,race,sex,gain,loss,hours,country,income"


@pytest.mark.parametrize(
    ("file", "label", "mend"),
    [
        ("adult.data", "income", ["--columns", ADULT]),
        ("waimai_gbk.csv", "label", ["--encoding", "gbk"]),
        ("lending_club_loansData.csv", "Loan.Length", []),
        ("LoanStats3a_16col.csv", "loan_status", []),
    ],
)
def test_a_file_as_found_trains_or_names_the_flag_that_mends_it(server, data, file, label, mend):
    path = data / "as-found" / file
    if mend:
        assert mend[0] in server.attempt("train", "m", path, "--label", label).stderr
    training = server.json("train", "m", path, "--label", label, *mend)["info"]["training"]
    assert len(server.predict("m", path, *mend)) == training["rows"] + training["unlabelled_rows"]


@pytest.mark.parametrize("vectors", ["glove_76_50d.txt", "googlenews_300_300d.txt", "googlenews_20k_300d.bin"])
def test_each_format_of_word_vectors_is_read(server, data, vectors):
    server.run("train", "plain", data / "trec/test.csv.gz", "--label", "label")
    server.run(
        "train", "m", data / "trec/test.csv.gz", "--label", "label", "--word-vectors", data / "vectors" / vectors
    )
    assert server.json("show", "m")["training"]["hidden"] and not server.json("show", "plain")["training"]["hidden"]
