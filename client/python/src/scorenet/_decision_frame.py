"""Turns recorded decisions into a frame. Reading a message's field is slow, so each is read once."""

import array
import datetime
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from scorenet._predictions import reason_text
from scorenet._settings import plain
from scorenet.v1.decisions_pb2 import Decision, Decisions
from scorenet.v1.rows_pb2 import Cell, Rows


def _value(cell: Cell) -> Any:
    if number := cell.number:
        return number
    kind = cell.WhichOneof("kind")
    if kind == "text":
        return cell.text.decode()
    if kind == "list":
        return list(map(_value, cell.list.items))
    if kind == "object":
        return {name: _value(member) for name, member in cell.object.members.items()}
    return cell.time.ToDatetime(datetime.UTC) if kind == "time" else kind and getattr(cell, kind)


def _row_and_formats(row: Rows) -> tuple[Any, dict[str, Any]]:
    """The row is a record, a dense vector's elements, or a sparse one's by their index."""
    if row.sparse:
        return dict(zip(row.sparse[0].indices, row.sparse[0].values, strict=True)), {}
    record, formats = {}, {}
    # A slice makes its items in one call.
    for column in row.columns[:]:
        if not column.absent_rows:
            record[column.name] = _value(column.cells[0])
        if column.HasField("format"):
            formats[column.name] = plain(column.format)
    return row.matrix[:] or record, formats


class _OneVersion:
    """Decisions of one version, which have the same classes."""

    def __init__(self, first: Decision) -> None:
        self._version, self._classes = first.verdict.version, first.classes[:]
        self._is_multi_label, self._has_points = first.multi_label, first.verdict.HasField("points")
        self._values: list[tuple[Any, ...]] = []
        self._probabilities = array.array("d")

    def _one_or_all(self, labels: list[str]) -> Any:
        return labels if self._is_multi_label else labels[0]

    def _shadow(self, decision: Decision) -> dict[str, Any]:
        probabilities = dict(zip(self._classes, decision.shadow.probabilities, strict=True))
        return {"version": decision.shadow.version, "probabilities": probabilities}

    def add(self, position: int, decision: Decision) -> None:
        verdict, explanation, time = decision.verdict, decision.explanation, decision.time
        self._probabilities.fromlist(verdict.probabilities[:])
        self._values.append(
            (
                position,
                decision.id,
                time.seconds * 1_000_000 + time.nanos // 1000,
                self._one_or_all([self._classes[k] for k in verdict.labels[:]]),
                verdict.points,
                explanation.class_name,
                list(map(reason_text, explanation.reasons[:])),
                " | ".join(decision.warnings[:]),
                self._one_or_all(decision.outcome.labels[:]) if decision.HasField("outcome") else None,
                *_row_and_formats(decision.row),
                self._shadow(decision) if decision.HasField("shadow") else None,
            )
        )

    def frame(self) -> pd.DataFrame:
        positions, ids, times, labels, points, explained, reasons, *rest = map(list, zip(*self._values, strict=True))
        by_class = np.asarray(self._probabilities).reshape(len(ids), -1).T
        columns = {
            "id": ids,
            "time": pd.DatetimeIndex(np.array(times, "datetime64[us]"), tz="UTC"),
            "labels" if self._is_multi_label else "label": labels,
            **{f"p_{name}": each for name, each in zip(self._classes, by_class, strict=True)},
            **({"points": points} if self._has_points else {}),
            "reasons_for": explained,
            "reasons": reasons,
            "version": self._version,
            **dict(zip(["warnings", "outcome", "row", "formats", "shadow"], rest, strict=True)),
        }
        return pd.DataFrame(columns, positions)


def decision_frame(pages: Iterable[Decisions]) -> pd.DataFrame:
    versions: dict[int, _OneVersion] = {}
    for position, decision in enumerate(decision for page in pages for decision in page.decisions[:]):
        version = decision.verdict.version
        if version not in versions:
            versions[version] = _OneVersion(decision)
        versions[version].add(position, decision)
    if not versions:
        return pd.DataFrame(columns=["id", "time", "version", "outcome", "row"])
    frame = pd.concat([each.frame() for each in versions.values()])
    return frame.sort_index().reset_index(drop=True).infer_objects()
