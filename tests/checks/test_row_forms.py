"""A row's answer is the same alone, in any batch, and in every form that it can be sent in."""

import datetime
import json
import random

import grpc
import numpy as np
import pytest
from synthetic import outcome


def any_row(dice):
    """Its values are typed, and a column mixes types."""
    moment = datetime.datetime(2024, 1, 1, tzinfo=datetime.UTC) + datetime.timedelta(minutes=dice.randrange(500_000))
    return {
        "amount": dice.choice([dice.randrange(2000), round(dice.uniform(0, 9), 3), 1.125, "NA", None, "$1,200"]),
        "code": dice.choice([42, "042", "0042", 117, "117.0", "NA", "EU", None, 2**53 - 1]),
        "paid": dice.choice([moment, moment, moment, None, "NaT"]),
        "member": dice.choice([True, False, "yes", 0, None]),
        "note": dice.choice(
            [None, 7, f"call {dice.randrange(99)} went well", f"lost job in week {dice.randrange(99)}"]
        ),
        "spend": dice.choice([None, {f"shop{dice.randrange(30)}": dice.randrange(90) for _ in range(2)}]),
        "style": dice.choice([None, {"size": dice.choice("SML"), "depth": dice.choice([1.5, None, 3])}]),
    }


def as_json(row):
    return {name: value.isoformat() if isinstance(value, datetime.datetime) else value for name, value in row.items()}


def as_text(row):
    style = row["style"] or {}
    flat = {**as_json(row), "style.size": style.get("size"), "style.depth": style.get("depth")}
    del flat["style"]
    return {
        name: "" if value is None else value if isinstance(value, str) else json.dumps(value)
        for name, value in flat.items()
    }


def fill(cell, value):
    if isinstance(value, dict):
        for name, member in value.items():
            fill(cell.object.members[name], member)
    elif isinstance(value, datetime.datetime):
        cell.time.FromDatetime(value)
    elif value is not None:
        kind = {bool: "boolean", int: "integer", float: "number", str: "text"}[type(value)]
        setattr(cell, kind, value.encode() if kind == "text" else value)


class Forms:
    def __init__(self, model):
        from scorenet.v1 import scorenet_pb2, scorenet_pb2_grpc

        self.model = model
        self.request = lambda: scorenet_pb2.PredictRequest(model="m")
        self.stub = scorenet_pb2_grpc.ScorenetStub(grpc.insecure_channel(model.server.address))

    def ask(self, request):
        return list(self.stub.Predict(request).probabilities[::2])

    def records(self, rows):
        request = self.request()
        for row in rows:
            request.rows.records.add().update(as_json(row))
        return self.ask(request)

    def cells(self, rows):
        request = self.request()
        for name in rows[0]:
            column = request.rows.columns.add(name=name)
            for row in rows:
                fill(column.cells.add(), row[name])
        return self.ask(request)

    def csv(self, rows):
        return self.model.risks([as_text(row) for row in rows], "--decimal", "point")

    def json_lines(self, rows):
        return self.model.risks([as_json(row) for row in rows], name="rows.jsonl")


@pytest.mark.parametrize("seed", range(3))
def test_a_rows_answer_does_not_depend_on_its_batch_or_its_form(model, seed):
    dice = random.Random(seed)
    rows = [any_row(dice) for _ in range(600)]
    labelled = [{**as_json(row), "status": outcome(dice, 2 if row["code"] == 42 else -1)} for row in rows]
    model.train(labelled, "--type", "code=category,note=text", name="rows.jsonl")
    forms = Forms(model)
    asked = [any_row(dice) for _ in range(150)]
    alone = np.float32([forms.records([row])[0] for row in asked])
    assert len(set(alone)) > 100
    for form in (forms.records, forms.cells, forms.csv, forms.json_lines):
        for size in (1, 2, 7, 150):
            chosen = dice.sample(range(len(asked)), size)
            assert np.array_equal(np.float32(form([asked[i] for i in chosen])), alone[chosen]), form.__name__


def test_a_dense_row_with_its_label_left_in_is_refused(model, server, tmp_path):
    dice = random.Random(1)
    values = [(dice.gauss(0, 1), dice.gauss(0, 1)) for _ in range(200)]
    (tmp_path / "rows").write_text("".join(f"{'az'[x < y]} 1:{x:.2f} 2:{y:.2f}\n" for x, y in values))
    server.run("train", "m", tmp_path / "rows")
    forms = Forms(model)
    request = forms.request()
    request.rows.dense.add(values=[2, -2])
    assert forms.ask(request)[0] > 0.9
    request.rows.dense[0].values.insert(0, 0)
    with pytest.raises(grpc.RpcError, match="has width 3, but the training rows had 2"):
        forms.ask(request)
