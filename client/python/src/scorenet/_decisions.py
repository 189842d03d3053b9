"""Recorded decisions as a frame."""

import datetime
from collections.abc import Iterable
from typing import Any

import pandas as pd

from scorenet._predictions import reason_text
from scorenet.v1.decisions_pb2 import Decision
from scorenet.v1.rows_pb2 import Cell, Rows


def _value(cell: Cell) -> Any:
    kind = cell.WhichOneof("kind")
    if kind == "list":
        return list(map(_value, cell.list.items))
    if kind == "object":
        return {name: _value(member) for name, member in cell.object.members.items()}
    if kind == "time":
        return cell.time.ToDatetime(datetime.UTC)
    return cell.text.decode() if kind == "text" else kind and getattr(cell, kind)


def _row(row: Rows) -> Any:
    """A record, a dense vector's elements, or a sparse one's by their index."""
    if row.sparse:
        return dict(zip(row.sparse[0].indices, row.sparse[0].values, strict=True))
    return list(row.matrix) or {
        column.name: _value(column.cells[0]) for column in row.columns if not column.absent_rows
    }


def _columns(decision: Decision) -> dict[str, Any]:
    verdict, outcome = decision.verdict, list(decision.outcome.labels)
    labels = [decision.classes[position] for position in verdict.labels]
    return {
        "id": decision.id,
        "time": decision.time.ToDatetime(datetime.UTC),
        **({"labels": labels} if decision.multi_label else {"label": labels[0]}),
        **{f"p_{name}": value for name, value in zip(decision.classes, verdict.probabilities, strict=True)},
        **({"points": verdict.points} if verdict.HasField("points") else {}),
        "reasons_for": decision.explanation.class_name,
        "reasons": list(map(reason_text, decision.explanation.reasons)),
        "version": verdict.version,
        "warnings": " | ".join(decision.warnings),
        "outcome": (outcome if decision.multi_label else outcome[0]) if decision.HasField("outcome") else None,
        "row": _row(decision.row),
    }


def decisions_frame(decisions: Iterable[Decision]) -> pd.DataFrame:
    rows = list(map(_columns, decisions))
    return pd.DataFrame(rows) if rows else pd.DataFrame(columns=["id", "time", "version", "outcome", "row"])
