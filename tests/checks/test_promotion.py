"""Nothing that is plainly worse goes live by default, and what is said of a score is true."""

import datetime
import random

import harness
import pytest
from synthetic import outcome, points, read, risky


def reversed_labels(rows):
    return [{**row, "status": "bad" if row["status"] == "good" else "good"} for row in rows]


def with_leak(rows):
    return [{**row, "f": 100 if row["status"] == "bad" else 0} for row in rows]


@pytest.fixture
def good(model):
    model.train(points(2000, 1, slope=2.5), "--positive", "bad")
    return model


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ([{**points(1, 2)[0], "status": "good"}, {**points(1, 3)[0], "status": "bad"}], "far fewer rows"),
        (points(300, 2, slope=2.5), "far fewer rows"),
        (points(2000, 2, slope=0), "much less skill"),
        (points(2000, 2, slope=1), "much less skill"),
        (with_leak(points(2000, 2, slope=2.5)), '"f" now gives the label away'),
    ],
)
def test_a_worse_retraining_is_held_back_and_can_be_promoted(good, server, rows, reason):
    done = good.attempt("train", rows)
    assert (done.returncode, good.live()) == (3, 1)
    assert reason in done.stderr and "`scorenet promote m@2`" in done.stderr
    assert good.attempt("train", rows, "--promote", "never").returncode == 0
    server.run("export", "m@2", "-o", good.folder / "worse")
    assert (server.attempt("import", "m", good.folder / "worse").returncode, good.live()) == (3, 1)
    assert server.json("import", "first", good.folder / "worse")["live"]
    server.run("promote", "m@2")
    assert good.live() == 2


def test_ordinary_retrainings_go_live(good):
    for seed in range(2, 8):
        assert good.attempt("train", points(2400 - 200 * seed, seed, slope=2.5)).returncode == 0


def test_validation_rows_decide_where_they_can(good):
    later = good.file(points(1500, 9, slope=-2.5), "later.csv")
    assert good.attempt("train", points(300, 2, slope=-2.5), "--validation", later).returncode == 0
    done = good.attempt("train", points(3000, 3, slope=2.5), "--validation", later)
    assert done.returncode == 3 and "its log loss on the validation rows" in done.stderr


def test_dropping_a_leak_is_no_loss_of_skill(model):
    rows = with_leak(points(2000, 1))
    model.train(rows)
    assert model.attempt("train", rows, "--ignore", "f").returncode == 0


def test_reversed_labels_are_held_back_and_followed_only_on_request_or_proof(good):
    fresh = points(3000, 3, slope=2.5)
    before = good.evaluate(fresh)["accuracy"]
    rows = reversed_labels(points(1500, 2, slope=2.5))
    done = good.attempt("update", rows)
    assert done.returncode == 3 and "--mode follow" in done.stderr
    assert good.evaluate(fresh)["accuracy"] == before
    for flags in (["--mode", "follow"], ["--validation", good.file(reversed_labels(fresh), "later.csv")]):
        assert good.attempt("update", rows, *flags).returncode == 0
        assert good.evaluate(reversed_labels(fresh))["accuracy"] > before - 0.03
        good.server.run("promote", "m@1")


def test_many_small_contradictions_add_up(good):
    fresh = points(3000, 3, slope=2.5)
    before = good.evaluate(fresh)["accuracy"]
    codes = [good.attempt("update", reversed_labels(points(100, 10 + i, slope=2.5))).returncode for i in range(12)]
    assert (codes[0], codes[-1]) == (0, 3)
    assert good.evaluate(fresh)["accuracy"] > before - 0.01


def test_an_update_in_another_language_keeps_the_first(model, tmp_path):
    english = read(harness.sample(tmp_path / "english.csv", "reviews", 3000))
    model.train(english[:1500], label="sentiment")
    before = model.evaluate(english[1500:])["accuracy"]
    dice = random.Random(1)

    def chinese(count):
        moods = [dice.choice(["positive", "negative"]) for _ in range(count)]
        filler = [[chr(0x4E00 + dice.randrange(300)) for _ in range(8)] for _ in moods]
        texts = [
            "".join(words) + ("很好" if mood == "positive" else "很差")
            for words, mood in zip(filler, moods, strict=True)
        ]
        return [{"text": text, "sentiment": mood} for text, mood in zip(texts, moods, strict=True)]

    assert model.attempt("update", chinese(2000)).returncode == 0
    assert model.evaluate(english[1500:])["accuracy"] > before - 0.01
    assert model.evaluate(chinese(500))["accuracy"] > 0.9


@pytest.mark.parametrize("as_vectors", [False, True])
def test_following_lengthens_a_scale(server, tmp_path, as_vectors):
    def rows(low, seed):
        dice = random.Random(seed)
        prices = [dice.uniform(low, low + 100) for _ in range(800)]
        lines = [("bad" if price > low + 50 else "good", price, dice.random()) for price in prices]
        text = "".join(
            ("{} 1:{:.2f} 2:{:.2f}\n" if as_vectors else "{},{:.2f},{:.2f}\n").format(*line) for line in lines
        )
        (tmp_path / "rows").write_text(text if as_vectors else "status,price,noise\n" + text)
        return tmp_path / "rows"

    server.run("train", "m", rows(100, 1), *([] if as_vectors else ["--label", "status"]))
    server.run("update", "m", rows(1000, 2), "--mode", "follow")
    server.restart()
    assert server.json("evaluate", "m", rows(1000, 3))["evaluation"]["roc_auc"] > 0.98
    assert not any(answer["warnings"] for answer in server.predict("m", rows(1000, 3), "--explain"))


def test_a_leak_warning_outlasts_updates(model, server):
    model.train(with_leak(points(1000, 1)))
    for flags in ([], ["--mode", "follow"]):
        assert model.attempt("update", with_leak(points(100, 2)), *flags).returncode == 0
        assert ["gives the label away" in warning for warning in server.json("show", "m")["warnings"]] == [True]


def test_threshold_alone_only_shows(good, server):
    server.run("threshold", "m", "--threshold", "0.3")
    assert "m@2 has the threshold 0.3" in server.run("threshold", "m")
    assert not server.json("threshold", "m", "--target-recall", "0.9", "--promote", "never")["live"]
    assert (good.live(), server.json("show", "m")["threshold"]) == (2, 0.3)
    assert "threshold" not in server.json("threshold", "m", "--remove")["info"]
    assert good.live() == 4


def test_another_scorecard_is_held_back(model, server):
    rows = points(1000, 1)
    model.train(rows, "--positive", "bad", "--scorecard", "600,50,20")
    done = model.attempt("train", rows, "--scorecard", "700,50,40")
    assert done.returncode == 3 and "its scorecard is 700,50,40" in done.stderr
    assert "`scorenet promote m@2 --force`" in done.stderr


def test_a_rollback_that_needs_a_dropped_field_needs_force(good, server):
    good.train(points(2000, 2, slope=2.5), "--ignore", "f")
    done = server.attempt("promote", "m@1")
    assert (done.returncode, good.live()) == (1, 2)
    assert '"f"' in done.stderr and "--force" in done.stderr
    server.run("promote", "m@1", "--force")
    assert good.live() == 1


def applications(count, seed, first_day):
    dice = random.Random(seed)
    return [
        {**row, "applied": first_day + datetime.timedelta(days=dice.randrange(365))}
        for row in points(count, seed + 100, slope=1.5)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_a_date_of_noise_is_no_reason_and_time_moving_on_no_drift(model, server, seed):
    model.train(applications(3000, seed, datetime.date(2023, 1, 1)), "--positive", "bad")
    answers = model.predict(applications(2000, 9, datetime.date(2024, 1, 1)), "--explain")
    reasons = [reason for answer in answers for reason in answer["explanation"]["reasons"]]
    assert min(reason["contribution"] for reason in reasons) >= 0.05
    assert "a" in {reason["field"] for reason in reasons}
    assert "applied" not in {reason["field"] for reason in reasons}
    assert max(field["psi"] for field in server.json("drift", "m")["fields"]) < 0.1


def test_a_shift_in_birthdays_is_still_drift(model, server):
    def born(first_year):
        return lambda dice: (datetime.date(dice.randrange(first_year, 2000), 5, 5), outcome(dice, 0) == "bad")

    model.train(risky("born", born(1940), 2000))
    model.predict(risky("born", born(1975), 1000))
    assert server.json("drift", "m")["fields"][0]["psi"] > 0.25


def test_misspelled_words_that_count_are_not_said_to_count_for_nothing(model, tmp_path):
    model.train(read(harness.sample(tmp_path / "reviews.csv", "reviews", 1000)), label="sentiment")
    (answer,) = model.predict([{"text": "Terible disapointing prodcut"}], "--explain")
    assert answer["explanation"]["reasons"][0]["value"] == "disapointing"
    assert answer["warnings"] == ["text: 3 of its 3 words were not learned in training, so the score is less reliable"]


def test_a_field_in_another_unit_is_held_back(model):
    rows = risky("home", lambda dice: (home := dice.choice(["rent", "own"]), home == "rent"))
    model.train(rows)
    done = model.attempt("train", [{**row, "income": 100 * row["income"]} for row in rows])
    assert (done.returncode, model.live()) == (3, 1)
    assert "another scale" in done.stderr


def notes(count, seed, slope=1.0):
    """Texts of eight words, of which those under 100 lean towards bad and the next hundred towards good."""
    dice = random.Random(seed)
    texts = [[dice.randrange(400) for _ in range(8)] for _ in range(count)]
    leans = [sum((word < 100) - (100 <= word < 200) for word in text) for text in texts]
    return [
        {"note": " ".join(f"w{word}x" for word in text), "status": outcome(dice, slope * lean)}
        for text, lean in zip(texts, leans, strict=True)
    ]


def test_a_text_that_now_states_the_outcome_is_held_back(model):
    model.train(notes(2000, 1, slope=2))
    ending = {"bad": "charged off", "good": "repaid"}
    done = model.attempt("train", [{**row, "note": f"{row['note']} {ending[row['status']]}"} for row in notes(2000, 2)])
    assert (done.returncode, model.live()) == (3, 1)


def test_rows_that_the_live_version_knows_neither_flatter_an_update_nor_block_a_retraining(model):
    old, fresh = notes(1500, 1), notes(3000, 3)
    model.train(old)
    before = model.evaluate(fresh)["log_loss"]
    validation = model.file(old[:500], "validation.csv")
    assert model.attempt("train", old[500:] + notes(1500, 2), "--validation", validation).returncode == 0
    model.server.run("update", "m@1", model.file(old), "--mode", "follow", "--promote", "always")
    assert "evaluation" not in model.server.json("show", "m")
    assert model.evaluate(fresh)["log_loss"] < 1.1 * before
