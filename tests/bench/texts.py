"""Text and sparse rows, beside fastText, Vowpal Wabbit and TF-IDF with logistic regression."""

import pathlib
import re
import statistics
import time
from typing import Any

import fasttext
import numpy as np
import pandas as pd
import vowpalwabbit
from common import Result, Results, column_rows, cpu_seconds, data_sets, fastest, in_process, public, serving
from sklearn import datasets, feature_extraction, linear_model, metrics, multiclass, preprocessing


def both_parts(name: str) -> list[Any]:
    return [
        pd.read_csv(public(name) / f"{part}.csv.gz", dtype=str, keep_default_na=False) for part in ("train", "test")
    ]


def beside_fasttext(name: str, train: Any, test: Any, pattern: str) -> Results:
    """fastText is given its text tokenised, which is not timed."""
    train_words, test_words = (
        [" ".join(re.findall(pattern, text.lower())) for text in part.text] for part in (train, test)
    )
    with serving() as server:
        rows, tokenised = server.folder / "train.csv", server.folder / "train.txt"
        train.to_csv(rows, index=False)
        tokenised.write_text(
            "".join(f"__label__{label} {words}\n" for label, words in zip(train.label, train_words, strict=True))
        )
        peers = []
        theirs = fastest(
            lambda: peers.append(
                fasttext.train_supervised(str(tokenised), wordNgrams=2, dim=10, lr=0.5, epoch=10, thread=1, verbose=0)
            ),
            2,
        )
        # One build of fastText learned nothing on one thread, and so would have been timed doing no work.
        guesses = [labels[0].removeprefix("__label__") for labels in peers[0].predict(test_words)[0]]
        assert (test.label.astype(str) == guesses).mean() > test.label.value_counts(normalize=True).max() + 0.02
        ours = min(cpu_seconds(server, "train", f"m{i}", rows, "--label", "label") for i in range(3))
        yield Result(f"Train {name}, file to live", "fastText", ours, theirs)
        seconds = in_process(server, "m0", column_rows(test[["text"]][:5000]))
        yield Result(
            f"Score 5,000 texts of {name} in process",
            "fastText",
            seconds["score"],
            fastest(lambda: peers[0].predict(test_words[:5000]), 5),
        )
        yield Result(
            f"Explain 5,000 texts of {name} in process",
            "Scoring alone",
            seconds["explain"],
            seconds["score"],
        )


def imdb() -> Results:
    train, test = both_parts("imdb")
    yield from beside_fasttext("IMDB", train, test, r"[\w']+|[^\w\s]")


def chinese() -> Results:
    """Long texts, each joined from 20 short reviews of one class."""
    reviews = pd.concat(both_parts("waimai_10k"))
    random = np.random.default_rng(0)
    by_class = {label: part.text.to_numpy() for label, part in reviews.groupby("label")}
    joined = pd.DataFrame(
        [
            {"label": label, "text": "".join(random.choice(by_class[label], 20))}
            for label in random.choice(list(by_class), 15_000)
        ]
    )
    yield from beside_fasttext("long Chinese text", joined[:10_000], joined[10_000:], r"[a-z0-9]+|\S")


def write_sparse(vectors: Any, labels: Any, path: pathlib.Path) -> None:
    """As LIBSVM, and beside it in Vowpal Wabbit's format."""
    datasets.dump_svmlight_file(vectors, labels, str(path), zero_based=False)
    path.with_suffix(".vw").write_text(
        re.sub(r"^(\S+)", r"\1 |", path.read_text().replace(":1", ""), flags=re.MULTILINE)
    )


def sparse_linear() -> Results:
    """IMDB as sets of words. Vowpal Wabbit makes passes until its held-out loss stops falling."""
    parts = both_parts("imdb")
    words = feature_extraction.text.CountVectorizer(binary=True).fit(parts[0].text)
    with serving() as server:
        train, test = server.folder / "train.svm", server.folder / "test.svm"
        signs = [np.where(part.label == parts[0].label[0], 1, -1) for part in parts]
        for part, labels, path in zip(parts, signs, (train, test), strict=True):
            write_sparse(words.transform(part.text), labels, path)

        def wabbit(flags: str) -> None:
            workspace = vowpalwabbit.Workspace(f"--quiet --loss_function logistic {flags}")
            workspace.finish()

        folder = server.folder
        flags = f"-d {folder}/train.vw --passes 20 -k --cache_file {folder}/cache -f {folder}/model"
        # CPU time, as it parses on a second thread.
        theirs = fastest(lambda: wabbit(flags), clock=time.process_time)
        wabbit(f"-d {folder}/test.vw -t -i {folder}/model --link logistic -p {folder}/scores")
        ours = min(cpu_seconds(server, "train", "m", train, "--hidden", "none") for _ in range(3))
        yield Result("Train a sparse linear model, file to live", "Vowpal Wabbit", ours, theirs)
        their_loss = metrics.log_loss(signs[1], np.loadtxt(folder / "scores"))
        yield Result(
            "Its log loss",
            "Vowpal Wabbit",
            server.json("evaluate", "m", test)["evaluation"]["log_loss"],
            their_loss,
            "nats",
        )


def accuracy() -> Results:
    """Micro-F1 is accuracy where each row has one class."""
    for spec in data_sets("text"):
        name, label = spec["name"], spec["label"]
        train, test = both_parts(name)
        is_multi = train[label].str.contains("|", regex=False).any()
        (column,) = set(train) - {label, *spec["ignore"]}
        peer = linear_model.LogisticRegression(C=10, max_iter=1000)
        answers = [part[label] for part in (train, test)]
        if is_multi:
            sets = preprocessing.MultiLabelBinarizer().fit(answers[0].str.split("|"))
            peer, answers = (
                multiclass.OneVsRestClassifier(peer),
                [sets.transform(part.str.split("|")) for part in answers],
            )
        # Each Chinese character is a word.
        tfidf = feature_extraction.text.TfidfVectorizer(
            token_pattern=r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+|[^\w\s]",
            ngram_range=(1, 2),
            min_df=2,
            sublinear_tf=True,
        )
        peer.fit(tfidf.fit_transform(train[column]), answers[0])
        theirs = metrics.f1_score(answers[1], peer.predict(tfidf.transform(test[column])), average="micro")
        flags = ["--label-separator", "|"] * int(is_multi) + ["--ignore", ",".join(spec["ignore"])] * bool(
            spec["ignore"]
        )
        with serving(2) as server:
            server.run("train", "m", public(name) / "train.csv.gz", "--label", label, *flags)
            ours = server.json("evaluate", "m", public(name) / "test.csv.gz")["evaluation"]["micro_f1"]
        yield Result(
            f"{'Micro-F1' if is_multi else 'Accuracy'} on {name}", "TF-IDF with logistic regression", ours, theirs, ""
        )


def word_vectors() -> Results:
    for name in ("sentence_polarity", "trec", "imdb"):
        train, _ = both_parts(name)
        scores: list[list[float]] = [[], []]
        with serving(2) as server:
            for seed in range(3):
                train.sample(500, random_state=seed).to_csv(server.folder / "rows.csv", index=False)
                for own, flags in zip(
                    scores, (["--word-vectors", public("vectors") / "googlenews_20k_300d.bin"], []), strict=True
                ):
                    server.run(
                        "train",
                        "m",
                        server.folder / "rows.csv",
                        "--label",
                        "label",
                        "--reset",
                        "all",
                        "--promote",
                        "always",
                        *flags,
                    )
                    own.append(server.json("evaluate", "m", public(name) / "test.csv.gz")["evaluation"]["accuracy"])
        yield Result(
            f"Accuracy from 500 rows of {name}, with word vectors",
            "Without",
            statistics.mean(scores[0]),
            statistics.mean(scores[1]),
            "",
        )
