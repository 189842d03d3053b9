"""Probabilities and measures, against scikit-learn and SciPy."""

import csv

import exported
import harness
import numpy as np
import pytest
from scipy import stats
from sklearn import datasets, metrics, neural_network


def libsvm(path, vectors, labels):
    path.write_text(
        "".join(
            f"{y} " + " ".join(f"{i + 1}:{x}" for i, x in enumerate(row)) + "\n"
            for row, y in zip(vectors, labels, strict=True)
        )
    )
    return path


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("task", ["binary", "classes", "labels"])
@pytest.mark.parametrize(
    ("hidden", "activation"), [("none", "relu"), ("64,32", "relu"), ("9,7,5", "sigmoid"), ("17", "tanh")]
)
def test_the_same_weights_give_the_same_probabilities(server, protos, tmp_path, task, hidden, activation):
    vectors, answers = datasets.make_classification(
        400, 13, n_informative=6, n_classes=2 if task == "binary" else 4, random_state=0
    )
    vectors = vectors.astype(np.float32)
    labels = [f"{y}|{y // 2 + 4}" for y in answers] if task == "labels" else answers
    rows = libsvm(tmp_path / "rows", vectors, labels)
    separator = ["--label-separator", "|"] * (task == "labels")
    server.run("train", "m", rows, "--hidden", hidden, "--activation", activation, "--epochs", 20, *separator)
    server.run("export", "m", "-o", tmp_path / "m")
    layers = exported.plain_layers(exported.read_model(tmp_path / "m"))

    peer = neural_network.MLPClassifier(
        [len(bias) for _, bias in layers[:-1]], activation.replace("sigmoid", "logistic"), max_iter=1
    )
    peer.fit(vectors, np.eye(6)[answers] if task == "labels" else answers)
    peer.coefs_, peer.intercepts_ = map(list, zip(*layers, strict=True))
    ours = [list(answer["probabilities"].values()) for answer in server.predict("m", rows)]
    np.testing.assert_allclose(ours, peer.predict_proba(vectors), atol=1e-5)


def scored(server, tmp_path, *flags):
    """Weighted loans, the answers for them and their evaluation."""
    with harness.sample(tmp_path / "plain.csv", "loans", 3000).open() as file:
        rows = [{**row, "weight": 1 + i % 3} for i, row in enumerate(csv.DictReader(file))]
    path = tmp_path / "weighted.csv"
    with path.open("w") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    server.run("train", "m", path, "--weight", "weight", *flags)
    evaluation = server.json("evaluate", "m", path, "--by", "region")["evaluation"]
    return rows, server.predict("m", path), evaluation


def close(value):
    return pytest.approx(value, abs=1e-6)


def test_two_class_measures(server, tmp_path):
    rows, answers, ours = scored(server, tmp_path, "--label", "status", "--positive", "bad", "--threshold", 0.3)
    weights = np.array([row["weight"] for row in rows])
    bad = np.array([row["status"] == "bad" for row in rows])
    p = np.array([answer["probabilities"]["bad"] for answer in answers])
    weighted = {"sample_weight": weights}
    positive = ours["classes"][0]
    assert ours["accuracy"] == close(metrics.accuracy_score(bad, p >= 0.3, **weighted))
    assert ours["log_loss"] == close(metrics.log_loss(bad, p, **weighted))
    assert ours["brier_score"] == close(metrics.brier_score_loss(bad, p, **weighted))
    assert ours["roc_auc"] == close(metrics.roc_auc_score(bad, p, **weighted))
    assert positive["gini"] == close(2 * metrics.roc_auc_score(bad, p, **weighted) - 1)
    assert positive["pr_auc"] == close(metrics.average_precision_score(bad, p, **weighted))
    assert positive["ks"] == close(stats.ks_2samp(p[bad].repeat(weights[bad]), p[~bad].repeat(weights[~bad])).statistic)
    gaps = stats.binned_statistic(p, weights * (p - bad), "sum", np.linspace(0, 1, 11)).statistic
    assert ours["calibration_error"] == close(abs(gaps).sum() / weights.sum())
    for cut in positive["cut_offs"]:
        flagged = p >= cut["threshold"]
        assert cut["selection_rate"] == close(np.average(flagged, weights=weights))
        assert cut["recall"] == close(metrics.recall_score(bad, flagged, **weighted))
        assert cut["precision"] == close(metrics.precision_score(bad, flagged, zero_division=0, **weighted))
    assert [band["rows"] for band in positive["deciles"]] == pytest.approx([600] * 10, abs=3)
    for band in positive["deciles"]:
        inside = (p.astype(np.float32) >= np.float32(band["low"])) & (p.astype(np.float32) <= np.float32(band["high"]))
        assert band["actual_rate"] == close(np.average(bad[inside], weights=weights[inside]))
        assert band["predicted_rate"] == close(np.average(p[inside], weights=weights[inside]))
    assert len(ours["groups"]) == 4
    for group in ours["groups"]:
        inside = np.array([row["region"] == group["value"] for row in rows])
        assert group["evaluation"]["roc_auc"] == close(
            metrics.roc_auc_score(bad[inside], p[inside], sample_weight=weights[inside])
        )
        assert group["evaluation"]["classes"][0]["selection_rate"] == close(
            np.average(p[inside] >= 0.3, weights=weights[inside])
        )


def test_many_class_measures(server, tmp_path):
    rows, answers, ours = scored(server, tmp_path, "--label", "home")
    weighted = {"sample_weight": [row["weight"] for row in rows]}
    truth, given = [row["home"] for row in rows], [answer["label"] for answer in answers]
    p = np.array([list(answer["probabilities"].values()) for answer in answers], np.float32)
    expected = metrics.precision_recall_fscore_support(truth, given, **weighted)
    for key, values in zip(["precision", "recall", "f1", "support"], expected, strict=True):
        assert [c[key] for c in ours["classes"]] == close(values)
    assert [row["predicted"] for row in ours["confusion"]] == metrics.confusion_matrix(
        truth, given, **weighted
    ).tolist()
    assert ours["macro_f1"] == close(metrics.f1_score(truth, given, average="macro", **weighted))
    assert ours["log_loss"] == close(metrics.log_loss(truth, p, **weighted))
    assert ours["brier_score"] == close(metrics.brier_score_loss(truth, p, **weighted))
    assert ours["roc_auc"] == close(metrics.roc_auc_score(truth, p, multi_class="ovr", **weighted))


def test_multi_label_measures(server, tmp_path):
    vectors, truth = datasets.make_multilabel_classification(600, n_classes=4, allow_unlabeled=False, random_state=0)
    rows = libsvm(tmp_path / "rows", vectors, ["|".join(map(str, np.flatnonzero(row))) for row in truth])
    server.run("train", "m", rows, "--label-separator", "|")
    answers = server.predict("m", rows)
    p = np.array([list(answer["probabilities"].values()) for answer in answers])
    chosen = p >= server.json("show", "m")["class_thresholds"]
    assert [answer["labels"] for answer in answers] == [list(map(str, np.flatnonzero(row))) for row in chosen]
    ours = server.json("evaluate", "m", rows)["evaluation"]
    assert ours["accuracy"] == close(metrics.accuracy_score(truth, chosen))
    assert ours["micro_f1"] == close(metrics.f1_score(truth, chosen, average="micro"))
    assert ours["roc_auc"] == close(metrics.roc_auc_score(truth, p))
    assert ours["log_loss"] == close(metrics.log_loss(truth.ravel(), p.ravel()))
