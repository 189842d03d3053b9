"""Every figure that a training reports is one that fresh rows confirm, however its rows are related."""

import random

import pytest
from synthetic import customers, outcome, points


def assert_confirmed(model, info, fresh, auc=0.08, loss=0.08):
    reported, actual = info["evaluation"], model.evaluate(fresh)
    assert reported["roc_auc"] == pytest.approx(actual["roc_auc"], abs=auc)
    assert reported["log_loss"] == pytest.approx(actual["log_loss"], abs=loss)


def test_rows_sent_twice_give_the_model_of_the_rows_sent_once(model):
    rows, fresh = points(250, 1), points(2000, 2)
    model.train(rows)
    once = model.risks(fresh)
    info = model.train(rows * 2)
    assert info["training"]["repeated_rows"] == 250
    assert "250 rows repeated another" in model.summary()
    assert model.risks(fresh) == pytest.approx(once, abs=0.03)
    assert_confirmed(model, info, fresh)


def test_copies_are_found_whatever_their_ids_and_spelling(model):
    rows = [{"id": i, **row, "a": f"{row['a']:.{3 + i // 250}f}"} for i, row in enumerate(points(250, 1) * 2)]
    assert model.train(rows)["training"]["repeated_rows"] == 250


def test_an_oversampled_class_is_not_recognised_by_heart(model):
    rows = points(800, 1, slope=0.4, shift=-2.2)
    bad = [row for row in rows if row["status"] == "bad"]
    info = model.train(rows + bad * 7)
    fresh = points(6000, 2, slope=0.4, shift=-2.2)
    assert_confirmed(model, info, fresh + [row for row in fresh if row["status"] == "bad"] * 7)
    assert 'copies make class "bad"' in info["warnings"][0]


def test_repeated_reviews_are_not_recognised_by_heart(model):
    def reviews(count, seed):
        dice = random.Random(seed)
        texts = [
            [f"w{dice.randrange(3000)}" for _ in range(12)] + [dice.choice(["fine", "poor"])] for _ in range(count)
        ]
        return [
            {"text": " ".join(text), "status": outcome(dice, 0.8 if text[-1] == "poor" else -0.8)} for text in texts
        ]

    assert_confirmed(model, model.train(reviews(600, 1) * 3), reviews(2000, 2))
    # The same review under several products.
    rows = [{**row, "product": f"p{i % 7}"} for i, row in enumerate(reviews(600, 1) * 3)]
    info = model.train(rows, "--promote", "always")
    assert info["training"]["group"] == "text"
    assert_confirmed(model, info, [{**row, "product": "p1"} for row in reviews(2000, 2)])


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("customer_id", []),
        ("kunde", []),
        ("customer_id", ["--ignore", "customer_id"]),
        ("kunde", ["--ignore", "kunde"]),
        ("kunde", ["--group", "kunde"]),
    ],
)
def test_a_customers_rows_are_held_out_together(model, name, flags):
    info = model.train(customers(400, 1, name), *flags)
    assert info["training"]["group"] in (name, "income")
    assert model.field(name)["left_out"]
    assert "held out together" in model.summary()
    assert_confirmed(model, info, customers(1000, 2, name))


def test_grouping_can_be_turned_off_and_a_shop_is_no_group(model):
    assert model.train(customers(200, 1), "--group", "")["evaluation"]["roc_auc"] > 0.95
    dice = random.Random(1)
    rows = [{**row, "shop_id": dice.randrange(150)} for row in points(2000, 1)]
    info = model.train(rows, "--reset", "all", "--promote", "always")
    assert info["training"]["group"] == ""
    assert model.field("shop_id")["type"] == "CATEGORY"


def test_counts_as_weights_give_the_rates_of_a_row_a_loan(model):
    dice = random.Random(1)
    rates = {"A": 0.03, "B": 0.08, "C": 0.15, "D": 0.22, "E": 0.32}
    counts = []
    for grade, rate in rates.items():
        for home in ("own", "rent", "other"):
            loans = dice.randrange(800, 1600)
            bad = sum(dice.random() < rate for _ in range(loans))
            cell = {"grade": grade, "home": home}
            counts += [{**cell, "status": "bad", "n": bad}, {**cell, "status": "good", "n": loans - bad}]
    asked = [{"grade": grade, "home": "own"} for grade in rates]
    expanded = model.train([row for row in counts for _ in range(row["n"])], "--ignore", "n")
    assert model.risks(asked) == pytest.approx(list(rates.values()), abs=0.025)
    counted = model.train(counts, "--weight", "n", "--reset", "all")
    assert model.risks(asked) == pytest.approx(list(rates.values()), abs=0.025)
    assert counted["evaluation"]["roc_auc"] == pytest.approx(expanded["evaluation"]["roc_auc"], abs=0.01)
    assert counted["evaluation"]["log_loss"] == pytest.approx(expanded["evaluation"]["log_loss"], abs=0.005)


def test_rows_that_coincide_by_chance_are_all_learned_from(model):
    def exclusive_or(seed):
        dice = random.Random(seed)
        pairs = [(dice.random() < 0.5, dice.random() < 0.5) for _ in range(800)]
        return [{"p": p, "q": q, "status": "bad" if p != q else "good"} for p, q in pairs]

    info = model.train(exclusive_or(1), "--validation", model.file(exclusive_or(2), "later.csv"))
    assert (info["training"]["repeated_rows"], info["training"]["validation_overlap"]) == (0, 0)
    assert info["evaluation"]["accuracy"] == 1


def test_validation_rows_are_left_out_of_training(model):
    rows = points(900, 1, slope=0.7)
    later = model.file(rows[:400], "later.csv")
    model.train(rows[400:])
    expected = model.evaluate(rows[:400])
    info = model.train(rows, "--validation", later)
    assert info["training"]["validation_overlap"] == 400
    assert "400 rows found among the validation rows" in model.summary()
    assert info["evaluation"]["roc_auc"] == pytest.approx(expected["roc_auc"], abs=0.03)
    assert "every row is also a validation row" in model.attempt("train", rows[:400], "--validation", later).stderr


def test_a_correction_shows_no_figure_but_of_validation_rows(model, server):
    model.train(points(1000, 1, slope=2))
    corrections = [{**row, "status": "bad" if row["a"] < 0 else "good"} for row in points(4, 2)]
    assert "AUC" not in model.attempt("update", corrections).stdout
    assert "evaluation" not in server.json("list", "m")["versions"][0]
    assert server.run("list", "m").splitlines()[1].split()[-2:] == ["-", "-"]
    later = points(500, 3, slope=2)
    model.attempt("update", corrections, "--validation", model.file(later, "later.csv"))
    assert server.json("show", "m@3")["evaluation"]["log_loss"] == model.evaluate(later, model="m@3")["log_loss"]


@pytest.mark.parametrize("seed", range(8))
def test_repeating_reordering_and_relabelling_leave_the_report_honest(model, seed):
    dice = random.Random(seed)
    slope = dice.uniform(0.3, 2)
    names = dict(zip(["bad", "good"], dice.sample(["yes", "no", "0", "2.10", "NA-1", "zz"], 2), strict=True))
    rows, fresh = (
        [{**row, "status": names[row["status"]]} for row in points(count, 100 * seed + count, slope)]
        for count in (1200, 5000)
    )
    times = dice.choice([[1], [2], [1, 2, 3], [1] * 19 + [40]])
    repeated = [row for row in rows for _ in range(dice.choice(times))]
    dice.choice([dice.shuffle, list.reverse, lambda each: each.sort(key=lambda row: row["status"])])(repeated)
    # About three standard errors.
    assert_confirmed(model, model.train(repeated), fresh, auc=0.05, loss=0.05)


def test_the_customers_of_validation_rows_are_left_out_of_training(model):
    rows = customers(600, 1)
    info = model.train(rows[400:], "--validation", model.file(rows[:400], "validation.csv"))
    shared = {row["customer_id"] for row in rows[:400]}
    assert info["training"]["validation_overlap"] + info["training"]["repeated_rows"] == sum(
        row["customer_id"] in shared for row in rows[400:]
    )


def test_customers_are_held_out_together_though_many_ids_are_blank(model):
    rows = [{**row, "customer_id": ""} if i % 3 == 0 else row for i, row in enumerate(customers(600, 1))]
    reported = model.train(rows)["evaluation"]["roc_auc"]
    assert reported == pytest.approx(model.evaluate(customers(1500, 2))["roc_auc"], abs=0.06)
