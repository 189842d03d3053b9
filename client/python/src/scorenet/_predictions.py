"""Turns PredictResponse messages into a frame with the columns of the command line's CSV."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from scorenet.v1.explanation_pb2 import Reason
from scorenet.v1.scorenet_pb2 import PredictResponse

_REASONS = 4


def reason_text(reason: Reason) -> str:
    if reason.code:
        return f"{reason.code} {reason.wording}: {reason.contribution:+.2f}"
    value = f" = {reason.value}" if reason.value else ""
    kind = "" if reason.kind == Reason.ORDINARY else f" ({Reason.Kind.Name(reason.kind).lower()})"
    return f"{reason.field}{value}{kind}: {reason.contribution:+.2f}"


def _array(values: Sequence[Any], dtype: type) -> np.ndarray:
    return np.fromiter(values, dtype, len(values))


class Predictions:
    """Takes each response's numbers out as it comes, while the server scores the next."""

    def __init__(self, first: PredictResponse | None = None) -> None:
        self.rows = 0
        self._classes: list[str] = []
        self._numbers: dict[str, list[np.ndarray]] = {"probabilities": [], "label": [], "points": [], "version": []}
        self._label_sets: list[list[str]] = []
        self._reasons: list[list[str]] = []
        self._warnings: dict[int, list[str]] = {}
        if first is not None:
            self.add(first)

    def add(self, response: PredictResponse) -> int:
        """Returns the number of its rows."""
        self._classes = list(response.classes)
        rows = len(response.label_numbers) + len(response.label_sets)
        self._numbers["probabilities"].append(_array(response.probabilities, np.float32))
        self._numbers["label"].append(_array(response.label_numbers, np.int32))
        self._numbers["points"].append(_array(response.points, np.float64))
        self._numbers["version"].append(
            _array(response.row_versions, np.int64) if response.row_versions else np.full(rows, response.version)
        )
        self._label_sets += [list(labels.labels) for labels in response.label_sets]
        for explanation in response.explanations:
            texts = [*map(reason_text, explanation.reasons), *[""] * _REASONS]
            self._reasons.append([explanation.class_name, *texts[:_REASONS]])
        for warning in response.warnings:
            text = f"{warning.field}: {warning.message}" if warning.field else warning.message
            self._warnings.setdefault(self.rows + warning.row, []).append(text)
        self.rows += rows
        return rows

    def frame(self, index: pd.Index) -> pd.DataFrame:
        numbers = {name: np.concatenate(parts) for name, parts in self._numbers.items()}
        columns: dict[str, Any] = (
            {"labels": self._label_sets}
            if self._label_sets
            else {"label": pd.Index(self._classes).take(numbers["label"])}
        )
        probabilities = numbers["probabilities"].reshape(self.rows, -1)
        columns |= {f"p_{name}": probabilities[:, k] for k, name in enumerate(self._classes)}
        if numbers["points"].size:
            columns["points"] = numbers["points"]
        if self._reasons:
            names = ["reasons_for", *(f"reason_{number}" for number in range(1, _REASONS + 1))]
            columns |= dict(zip(names, zip(*self._reasons, strict=True), strict=True))
        columns["version"] = numbers["version"]
        # Each row's place in a list of texts that starts with "".
        places = np.zeros(self.rows, np.int64)
        places[list(self._warnings)] = range(1, len(self._warnings) + 1)
        columns["warnings"] = pd.Index(["", *map(" | ".join, self._warnings.values())]).take(places)
        return pd.DataFrame(columns, index)

    def warning_summary(self) -> str:
        if not self._warnings:
            return ""
        row, texts = next(iter(self._warnings.items()))
        return f"{len(self._warnings)} of {self.rows} rows have warnings; the first is row {row + 1}, {texts[0]}"
