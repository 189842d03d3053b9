"""The calls about a model's history, its recorded decisions and its challenger."""

import itertools
import warnings
from collections.abc import Mapping
from typing import Any

import pandas as pd

from scorenet._columns import spelled_id
from scorenet._connection import Connection
from scorenet._decision_frame import decision_frame
from scorenet._errors import InvalidInput, ScorenetWarning
from scorenet._rows import RowMessages
from scorenet._settings import plain, serialised
from scorenet._wire import in_field
from scorenet.v1 import decisions_pb2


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
        return decision_frame(pages)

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
