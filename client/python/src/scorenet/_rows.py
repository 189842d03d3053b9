"""Cuts a caller's data into serialised Rows messages."""

import itertools
import os
import pathlib
from collections.abc import Iterator, Mapping, Set
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from scorenet._columns import ABSENT, Packer, column_packer, pack_cells, spelled, spelled_id
from scorenet._errors import InvalidInput
from scorenet._files import read_file, with_index_fields
from scorenet._settings import serialised
from scorenet._wire import field
from scorenet.v1.rows_pb2 import CellFormat, LabelSet, Rows, SparseRow

_MESSAGE_BYTES = 1 << 20
# The server's limit for a model that has a transformer.
_MESSAGE_ROWS = 4096
# A packer, the number of rows and the bytes that each takes.
_Packing = tuple[Packer, int, Any]


def _frame(frame: pd.DataFrame) -> _Packing:
    if frame.columns.empty:
        raise InvalidInput("the frame has no columns")
    columns = [column_packer(str(name), series) for name, series in frame.items()]
    return (
        lambda start, stop: b"".join(field(Rows, "columns", pack(start, stop)) for pack, _ in columns),
        len(frame),
        sum(sizes for _, sizes in columns),
    )


def _records(records: list[Mapping[Any, Any]]) -> _Packing:
    if not all(isinstance(record, Mapping) for record in records):
        raise InvalidInput("a list of records must hold only dictionaries")

    def pack(start: int, stop: int) -> bytes:
        some = records[start:stop]
        names = list(dict.fromkeys(name for record in some for name in record)) or [""]
        columns = (pack_cells(str(name), [record.get(name, ABSENT) for record in some]) for name in names)
        return b"".join(field(Rows, "columns", column) for column in columns)

    sizes = [sum(len(value) if isinstance(value, str) else 16 for value in record.values()) for record in records]
    return pack, len(records), np.array(sizes)


def _dense(array: np.ndarray) -> _Packing:
    head = Rows(width=array.shape[1]).SerializeToString()
    return (
        lambda start, stop: head + field(Rows, "matrix", array[start:stop].astype("<f4").tobytes()),
        len(array),
        4 * array.shape[1],
    )


def _sparse(matrix: Any) -> _Packing:
    matrix = matrix.tocsr().astype(np.float32)
    matrix.sum_duplicates()

    def pack(start: int, stop: int) -> bytes:
        spans = (slice(*ends) for ends in itertools.pairwise(matrix.indptr[start : stop + 1].tolist()))
        rows = [SparseRow(indices=matrix.indices[span].tolist(), values=matrix.data[span].tolist()) for span in spans]
        return Rows(sparse=rows, width=matrix.shape[1]).SerializeToString()

    return pack, matrix.shape[0], 8 * np.diff(matrix.indptr)


def _packing(data: Any) -> _Packing:
    if isinstance(data, pd.DataFrame):
        return _frame(data)
    if hasattr(data, "tocsr"):
        return _sparse(data)
    if isinstance(data, Mapping):
        if data and all(isinstance(value, list | tuple | np.ndarray | pd.Series) for value in data.values()):
            raise InvalidInput("a dictionary of lists may be columns or one record; give a frame, or a list of it")
        return _records([data])
    if isinstance(data, list | tuple) and data and isinstance(data[0], Mapping):
        return _records(list(data))
    if isinstance(data, pd.Series):
        return _frame(data.to_frame("text" if data.name is None else data.name))
    if np.ma.is_masked(data):
        raise InvalidInput("vectors cannot have masked elements; a frame can have missing values")
    # NumPy would turn a list's numbers into text if one cell were text.
    array = np.asarray(data, object if isinstance(data, list | tuple) else None)
    if array.ndim == 1 and pd.api.types.infer_dtype(array) in ("string", "empty"):
        return _frame(pd.DataFrame({"text": array}))
    if array.ndim != 2:
        raise InvalidInput(f"an array must be [rows, width], and this one has the shape {array.shape}")
    kind = pd.api.types.infer_dtype(array.ravel()) if array.dtype == object else ""
    is_numeric = array.dtype.kind in "biuf" or kind in ("integer", "floating", "mixed-integer-float", "boolean")
    return _dense(array) if is_numeric else _frame(pd.DataFrame(array))


def _one_per_row(values: Any, what: str, data: Any, rows: int) -> list[Any] | None:
    if values is None:
        return None
    if isinstance(values, str):
        raise InvalidInput(f'give the {what} themselves, as in frame["{values}"]')
    if isinstance(values, Mapping | Set | pd.DataFrame):
        raise InvalidInput(f"give the {what} in the order of the rows, as a list, an array or a series")
    listed = values.tolist() if isinstance(values, np.ndarray | pd.Series) else list(values)
    if len(listed) != rows:
        raise InvalidInput(f"there are {rows} rows and {len(listed)} {what}")
    is_indexed = isinstance(values, pd.Series) and isinstance(data, pd.DataFrame | pd.Series)
    if is_indexed and not values.index.equals(data.index) and values.index.isin(data.index).all():
        raise InvalidInput(f"the {what} are in another order than the rows; align them, or give their .to_numpy()")
    return listed


class RowMessages:
    """Some data with its labels, weights and ids, taken by position. It can be iterated again, for a retry."""

    def __init__(
        self,
        data: Any,
        labels: Any = None,
        weights: Any = None,
        ids: Any = None,
        format: Mapping[str, str] | None = None,
        sends_index: bool = False,
    ) -> None:
        cell_format = CellFormat()
        if isinstance(data, str | os.PathLike):
            data, cell_format = read_file(pathlib.Path(data).expanduser())
        elif hasattr(data, "__arrow_c_stream__") and not isinstance(data, pd.DataFrame | pd.Series):
            data = pa.table(data).to_pandas(types_mapper=pd.ArrowDtype)
        if sends_index and isinstance(data, pd.DataFrame):
            data = with_index_fields(data)
        for name, value in (format or {}).items():
            given = CellFormat.FromString(serialised(CellFormat, **{name: value}))
            setattr(cell_format, name, getattr(given, name))
        self._head = Rows(format=cell_format).SerializeToString()
        self._pack, self.rows, sizes = _packing(data)
        self.index = data.index if isinstance(data, pd.DataFrame | pd.Series) else pd.RangeIndex(self.rows)
        self._labels = _one_per_row(labels, "labels", data, self.rows)
        self._ids = _one_per_row(ids, "ids", data, self.rows)
        if getattr(ids, "dtype", None) == np.float32:
            self._ids = list(np.asarray(ids))
        self._weights = _one_per_row(weights, "weights", data, self.rows)
        if self._weights and pd.isna(self._weights).any():
            raise InvalidInput("a weight is missing")
        ends = np.cumsum(np.broadcast_to(sizes, self.rows))
        self._cuts = [0]
        while (start := self._cuts[-1]) < self.rows:
            full = int(np.searchsorted(ends, ends[start] + _MESSAGE_BYTES))
            self._cuts.append(min(max(full, start + 1), start + _MESSAGE_ROWS))

    def __len__(self) -> int:
        return len(self._cuts) - 1

    def __iter__(self) -> Iterator[bytes]:
        for start, stop in itertools.pairwise(self._cuts):
            yield self._head + self._pack(start, stop) + self._targets(start, stop)

    def _targets(self, start: int, stop: int) -> bytes:
        rows = Rows(
            weights=self._weights and self._weights[start:stop], ids=map(spelled_id, (self._ids or [])[start:stop])
        )
        for label in (self._labels or [])[start:stop]:
            if isinstance(label, list | tuple | set | np.ndarray):
                rows.label_sets.append(LabelSet(labels=map(spelled, label)))
            else:
                rows.labels.append(spelled(label))
        return rows.SerializeToString()
