"""Scorenet's calls."""

import asyncio
import functools
import itertools
import os
import pathlib
import sys
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, Self

import pandas as pd
from tqdm.auto import tqdm

from scorenet._connection import Connection, Path, open_channel
from scorenet._decisions import DecisionCalls
from scorenet._errors import ScorenetWarning
from scorenet._predictions import Predictions
from scorenet._rows import RowMessages
from scorenet._settings import PIECE_BYTES, encoder_folder, encoder_requests, plain, serialised
from scorenet._version import Version
from scorenet._wire import field, in_field
from scorenet.v1 import scorenet_pb2 as pb

Promotion = Literal["if-compatible", "if-better", "always", "never"]


def _warn(text: str) -> None:
    warnings.warn(text, ScorenetWarning, stacklevel=4)


def _labelled(data: Any, label: Any, weights: Any, format: Any) -> tuple[Iterable[bytes], str | int | None]:
    """`label` is a column's name, or the labels themselves."""
    column, labels = (label, None) if label is None or isinstance(label, str | int) else (None, label)
    return () if data is None else RowMessages(data, labels, weights, format=format), column


def _validation(request: Any, validation: Any, format: Any) -> Iterator[bytes]:
    if validation is not None:
        data, labels = validation if isinstance(validation, tuple) else (validation, None)
        yield from in_field(request, "validation", RowMessages(data, labels, format=format))


def _predict_requests(model: str, rows: RowMessages, explain: bool, back_test: bool) -> Iterator[bytes]:
    # Only the first names the model, so that one version scores all the rows.
    names = itertools.chain([model], itertools.repeat(""))
    for name, message in zip(names, rows if rows.rows else [b""], strict=False):
        head = pb.PredictRequest(model=name, explain=explain, back_test=back_test, numbered_labels=True)
        yield head.SerializeToString() + field(pb.PredictRequest, "rows", message)


def _new_id(request_id: str | None) -> str:
    return request_id or uuid.uuid4().hex


class Client(DecisionCalls):
    """A connection to a server or its replicas. It is thread-safe.

    `address` is HOST:PORT, unix:PATH, or several IP:PORT with commas. TLS is used off loopback, and wherever `ca` or
    `cert` is given; those and `key` are PEM files. `timeout` is for calls that are not streamed, with their retries.
    The address and the token default to SCORENET_SERVER and SCORENET_TOKEN.

    A `model` is NAME, NAME@3 or NAME@ALIAS. `data` is a frame, a series or list of texts, a record or a list of them,
    an array, a SciPy sparse matrix, or the path of a Parquet, Excel, CSV or JSON Lines file. `format` says how
    its text is spelled, as in {"date_order": "day_first", "decimal": "comma"}. With `recorded`, the recorded decisions
    that have an outcome are rows too. A `note` goes into the history.
    """

    def __init__(
        self,
        address: str | None = None,
        *,
        token: str | None = None,
        tls: bool | None = None,
        ca: Path | None = None,
        cert: Path | None = None,
        key: Path | None = None,
        server_name: str | None = None,
        timeout: float = 30,
        max_attempts: int = 5,
        progress: bool | None = None,
    ) -> None:
        self.address = address or os.environ.get("SCORENET_SERVER", "127.0.0.1:50051")
        token = os.environ.get("SCORENET_TOKEN", "") if token is None else token
        channel = open_channel(self.address, tls, ca, cert, key, server_name)
        self._connection = Connection(channel, token, timeout, max_attempts)
        is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._shows_progress = is_watched if progress is None else progress

    def close(self) -> None:
        self._connection.channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def train(
        self,
        name: str,
        data: Any = None,
        label: Any = None,
        *,
        recorded: bool = False,
        weights: Any = None,
        format: Mapping[str, str] | None = None,
        validation: Any = None,
        promote: Promotion = "if-compatible",
        reset: Sequence[str] = (),
        encoder: str | pathlib.Path | None = None,
        request_id: str | None = None,
        note: str = "",
        **settings: Any,
    ) -> Version:
        """Trains a new version. `label` names a column, or has each row's label or list of labels.

        `validation` is data with the same label column, or a tuple of data and labels. `encoder` is a folder or a name
        on the Hugging Face Hub. The settings are those of settings.proto, such as positive="bad".
        """
        rows, settings["label"] = _labelled(data, label, weights, format)
        folder = encoder_folder(encoder) if encoder else None
        if encoder and folder:
            settings["encoder"] = folder.name if os.path.isdir(encoder) else encoder
        head = serialised(
            pb.TrainRequest,
            model=name,
            settings=settings,
            reset=reset,
            recorded=recorded,
            note=note,
            promotion=promote,
            request_id=_new_id(request_id),
        )

        def requests() -> Iterator[bytes]:
            yield head
            yield from in_field(pb.TrainRequest, "rows", rows)
            yield from _validation(pb.TrainRequest, validation, format)
            yield from encoder_requests(folder) if folder else ()

        return self._stored(self._learn("TrainStream", requests), promote)

    def update(
        self,
        model: str,
        data: Any = None,
        label: Any = None,
        *,
        recorded: bool = False,
        weights: Any = None,
        format: Mapping[str, str] | None = None,
        validation: Any = None,
        mode: Literal["automatic", "correct", "follow"] = "automatic",
        label_map: Mapping[Any, Any] | None = None,
        promote: Promotion = "if-compatible",
        request_id: str | None = None,
        note: str = "",
    ) -> Version:
        """Continues a version on newly labelled rows, without the old ones."""
        rows, column = _labelled(data, label, weights, format)
        options = {"mode": mode, "label_map": label_map, "promotion": promote, "request_id": _new_id(request_id)}
        head = serialised(pb.UpdateRequest, model=model, label=column, recorded=recorded, note=note, **options)

        def requests() -> Iterator[bytes]:
            yield head
            yield from in_field(pb.UpdateRequest, "rows", rows)
            yield from _validation(pb.UpdateRequest, validation, format)

        return self._stored(self._learn("UpdateStream", requests), promote)

    def predict(
        self,
        model: str,
        data: Any,
        *,
        explain: bool = False,
        back_test: bool = False,
        ids: Any = None,
        format: Mapping[str, str] | None = None,
    ) -> pd.DataFrame:
        """A row of scores for each row, on the same index: label, p_CLASS for each class, version and warnings.

        A model that records its decisions needs each row's id: in its field, in an index of that name, or in `ids`.
        A `back_test` is neither recorded nor counted as drift.
        """
        rows = RowMessages(data, ids=ids, format=format, sends_index=True)
        requests = functools.partial(_predict_requests, model, rows, explain, back_test)
        if len(rows) > 1:
            return self._frame(self._connection.retry(lambda: self._predict_stream(requests(), rows.rows)), rows)
        return self._frame(Predictions(self._connection.call("Predict", next(requests()))), rows)

    async def predict_async(
        self,
        model: str,
        data: Any,
        *,
        explain: bool = False,
        back_test: bool = False,
        ids: Any = None,
        format: Mapping[str, str] | None = None,
    ) -> pd.DataFrame:
        """As predict, for asyncio. A record or a few hold no thread while they are scored."""
        is_small = isinstance(data, Mapping) or (isinstance(data, list | pd.DataFrame) and len(data) <= 100)
        if not is_small or len(rows := RowMessages(data, ids=ids, format=format, sends_index=True)) > 1:
            return await asyncio.to_thread(
                self.predict, model, data, explain=explain, back_test=back_test, ids=ids, format=format
            )
        request = next(_predict_requests(model, rows, explain, back_test))
        return self._frame(Predictions(await self._connection.call_async("Predict", request)), rows)

    def evaluate(
        self,
        model: str,
        data: Any = None,
        label: Any = None,
        *,
        recorded: bool = False,
        weights: Any = None,
        format: Mapping[str, str] | None = None,
        by: str | None = None,
        against: str | None = None,
        label_map: Mapping[Any, Any] | None = None,
    ) -> dict[str, Any]:
        """The measures of a version on labelled rows, as `scorenet evaluate --json` gives them."""
        rows, column = _labelled(data, label, weights, format)
        head = serialised(
            pb.EvaluateRequest,
            model=model,
            label=column,
            group_by=by,
            recorded=recorded,
            against=against,
            label_map=label_map,
        )
        (response,) = self._connection.exchange(
            "Evaluate", lambda: itertools.chain([head], in_field(pb.EvaluateRequest, "rows", rows))
        )
        return dict(plain(response))

    def models(self) -> dict[str, dict[str, int]]:
        """The version that each alias of each model points to."""
        return {model.name: dict(model.aliases) for model in self._connection.pages("ListModels", "models")}

    def versions(self, name: str) -> list[Version]:
        """Newest first, without their fields and curves."""
        return [Version(info) for info in self._connection.pages("ListVersions", "versions", model=name)]

    def show(self, model: str) -> Version:
        return Version(self._connection.ask("GetModel", model=model))

    def drift(self, model: str, hours: int = 24) -> dict[str, Any]:
        return dict(plain(self._connection.ask("GetDrift", model=model, hours=hours)))

    def promote(
        self, model: str, alias: str = "live", *, expected: int | None = None, force: bool = False, note: str = ""
    ) -> int:
        """Points the alias at the version, if it is at `expected` now. Returns the version that it left, or 0."""
        return int(
            self._connection.ask(
                "SetAlias", model=model, alias=alias, expected_version=expected, force=force, note=note
            ).previous_version
        )

    def unalias(self, model: str, *, note: str = "") -> None:
        self._connection.ask("DeleteAlias", model=model, note=note)

    def threshold(
        self,
        model: str,
        threshold: float | None,
        *,
        target_recall: float | None = None,
        positive: Any = None,
        note: str = "",
        promote: Promotion = "if-compatible",
    ) -> Version:
        """Stores a copy with another threshold, or one that reaches `target_recall`, or none."""
        decision = {"threshold": threshold, "target_recall": target_recall, "positive": positive, "note": note}
        return self._stored(
            self._connection.ask("SetThreshold", model=model, promotion=promote, request_id=_new_id(None), **decision),
            promote,
        )

    def delete(self, model: str, *, force: bool = False, note: str = "") -> None:
        """NAME is the whole model, and NAME@3 one version. One that has recorded decisions needs `force`."""
        self._connection.ask("DeleteVersion" if "@" in model else "DeleteModel", model=model, force=force, note=note)

    def prune(self, name: str, keep: int = 10, *, note: str = "") -> list[int]:
        """Deletes all versions but the newest and those that have an alias or decisions, and returns their numbers."""
        return list(self._connection.ask("PruneVersions", model=name, keep=keep, note=note).deleted)

    def export_model(self, model: str) -> bytes:
        request = serialised(pb.ExportModelRequest, model=model)
        return b"".join(piece.data for piece in self._connection.exchange("ExportModel", lambda: iter([request])))

    def import_model(
        self, name: str, exported: bytes, *, promote: Promotion = "if-compatible", note: str = ""
    ) -> Version:
        head = serialised(pb.ImportModelRequest, model=name, promotion=promote, request_id=_new_id(None), note=note)

        def requests() -> Iterator[bytes]:
            yield head
            for at in range(0, len(exported), PIECE_BYTES):
                yield field(pb.ImportModelRequest, "data", exported[at : at + PIECE_BYTES])

        return self._stored(self._connection.exchange("ImportModel", requests)[0], promote)

    def _bar(self, **options: Any) -> Any:
        return tqdm(disable=not self._shows_progress, delay=1, leave=False, **options)

    def _learn(self, method: str, requests: Callable[[], Iterator[bytes]]) -> Any:
        def attempt() -> Any:
            with self._bar(total=1, miniters=0, bar_format="{desc} {percentage:3.0f}%|{bar}| {elapsed}") as bar:
                for event in self._connection.stream(method, requests()):
                    bar.set_description_str(f"{event.progress.stage}, {event.progress.rows:,} rows", refresh=False)
                    bar.update(event.progress.fraction - bar.n)
            return event.result

        return self._connection.retry(attempt)

    @staticmethod
    def _stored(response: Any, promote: Promotion) -> Version:
        version = Version(response.info, response.held_back)
        for warning in response.info.warnings:
            _warn(warning)
        if not response.live and promote != "never":
            _warn(f"{version.reference} is held back, and not live, as {response.held_back}")
        return version

    def _predict_stream(self, requests: Iterator[bytes], rows: int) -> Predictions:
        predictions = Predictions()
        with self._bar(total=rows, unit="rows", unit_scale=True) as bar:
            for response in self._connection.stream("PredictStream", requests):
                bar.update(predictions.add(response))
        return predictions

    @staticmethod
    def _frame(predictions: Predictions, rows: RowMessages) -> pd.DataFrame:
        if summary := predictions.warning_summary():
            _warn(summary)
        return predictions.frame(rows.index)
