"""The calls about a model's history, its recorded decisions and its challenger."""

import datetime
import itertools
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from scorenet._columns import spelled_id
from scorenet._connection import Connection
from scorenet._errors import InvalidInput, ScorenetWarning
from scorenet._predictions import reason_text
from scorenet._rows import RowMessages
from scorenet._settings import plain, serialised
from scorenet._wire import in_field
from scorenet.v1 import decisions_pb2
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


def _shadow(decision: Decision) -> dict[str, Any]:
    probabilities = dict(zip(decision.classes, decision.shadow.probabilities, strict=True))
    return {"version": decision.shadow.version, "probabilities": probabilities}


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
        "formats": {column.name: plain(column.format) for column in decision.row.columns if column.HasField("format")},
        "shadow": _shadow(decision) if decision.HasField("shadow") else None,
    }


def _frame(decisions: Iterable[Decision]) -> pd.DataFrame:
    rows = list(map(_columns, decisions))
    return pd.DataFrame(rows) if rows else pd.DataFrame(columns=["id", "time", "version", "outcome", "row"])


class DecisionCalls:
    """A part of Client."""

    _connection: Connection

    def history(self, name: str) -> pd.DataFrame:
        """Who changed the model, when and how, newest first."""
        changes = map(plain, self._connection.pages("ListHistory", "changes", model=name))
        frame = pd.DataFrame(changes, columns=["time", "who", "action", "version", "what", "note"])
        return frame.assign(time=pd.to_datetime(frame["time"], format="ISO8601"))

    def policy(self, name: str) -> dict[str, Any]:
        """Whether the model records its decisions, and which challenger it has."""
        return dict(plain(self._connection.ask("GetPolicy", model=name)))

    def record(
        self, name: str, id: str = "", *, keep_days: int | None = None, off: bool = False, note: str = ""
    ) -> None:
        """From now on each scored row is stored, under the value of the field `id`."""
        self._connection.ask("SetRecording", model=name, id_field=id, keep_days=keep_days, off=off, note=note)

    def split(
        self, model: str, share: float | None = None, *, shadow: bool = False, off: bool = False, note: str = ""
    ) -> None:
        """Gives the version a share of the live one's ids, makes it a shadow, or ends the trial."""
        if (share is not None) + shadow + off != 1:
            raise InvalidInput("give one of share, shadow and off")
        self._connection.ask("SetSplit", model=model, share=share, shadow=shadow or None, off=off or None, note=note)

    def decisions(self, model: str, id: Any = None, *, uncertain: int = 0) -> pd.DataFrame:
        """All of them, those of one id, or the closest calls that have no outcome."""
        request = serialised(
            decisions_pb2.ListDecisionsRequest,
            model=model,
            id=None if id is None else spelled_id(id),
            uncertain=uncertain,
        )
        pages = self._connection.exchange("ListDecisions", lambda: iter([request]))
        return _frame(decision for page in pages for decision in page.decisions)

    def outcomes(
        self,
        name: str,
        data: Any,
        *,
        id: str = "",
        label: str = "",
        label_map: Mapping[Any, Any] | None = None,
        note: str = "",
    ) -> dict[str, Any]:
        """Joins rows to the decisions. `id` and `label` name their columns, if those differ from the model's."""
        request = decisions_pb2.AddOutcomesRequest
        head = serialised(request, model=name, id_field=id, label=label, label_map=label_map, note=note)
        rows = RowMessages(data, sends_index=True)
        (added,) = self._connection.exchange(
            "AddOutcomes", lambda: itertools.chain([head], in_field(request, "rows", rows))
        )
        if added.unknown:
            warnings.warn(f"{added.unknown} ids have no decision, such as {added.unknown_ids[0]}", ScorenetWarning, 2)
        return dict(plain(added))

    def forget(self, name: str, id: Any, *, note: str = "") -> int:
        """Erases an id's decisions and its outcome, and returns how many decisions."""
        return int(self._connection.ask("Forget", model=name, id=spelled_id(id), note=note).decisions)
