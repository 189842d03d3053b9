"""Packs a frame's columns, and single values, so that each means to the server what it means in Python."""

import datetime
import decimal
import numbers
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from scorenet._errors import InvalidInput
from scorenet._wire import field, packed_integers
from scorenet.v1.rows_pb2 import Cell, Column

# Gives the serialised Column of the rows from `start` to `stop`.
Packer = Callable[[int, int], bytes]

# From here on a double confuses whole numbers with their neighbours.
_EXACT = 2**53
# Arrow would guess at any other mixture, such as dates with times.
_UNIFORM_OBJECTS = {"string", "boolean", "integer", "empty"}
#: Stands for a field that a record lacks altogether.
ABSENT = object()


def _plain(value: Any) -> Any:
    """A single value as None, a bool, an int, a float or text."""
    if value is None or value is pd.NA or value is pd.NaT or value is ABSENT:
        return None
    if isinstance(value, str | bytes):
        return value
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, np.datetime64 | np.timedelta64):
        return _plain(pd.Timestamp(value) if isinstance(value, np.datetime64) else pd.Timedelta(value))
    if isinstance(value, numbers.Integral):
        return int(value) if -(2**63) <= int(value) < 2**63 else str(value)
    if isinstance(value, decimal.Decimal) and value.is_finite() and value == value.to_integral_value():
        return _plain(int(value))
    if isinstance(value, np.float32 | np.float16):
        # Through its shortest spelling, so that it is the 0.1 of a file.
        return float(str(value))
    if isinstance(value, numbers.Real | decimal.Decimal):
        return float(value)
    if isinstance(value, datetime.datetime | datetime.time):
        return value.isoformat(timespec="seconds")
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, pd.Series | pd.DataFrame | pd.Index):
        raise InvalidInput("a cell holds a series or a frame; give the rows as one frame")
    if isinstance(value, pd.Period):
        return _plain(value.start_time)
    return str(value)


def spelled(value: Any) -> str:
    """A label or a setting's value, as a file would have it. A missing one is ""."""
    value = _plain(value)
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.decode() if isinstance(value, bytes) else str(value)


def spelled_id(value: Any) -> str:
    """Refuses a float that may have lost digits, as two applicants could then share an id."""
    if isinstance(value, float | np.floating) and abs(value) >= 2 ** (np.finfo(type(value)).nmant + 1):
        raise InvalidInput("an id this long loses digits as a floating-point number; give it as text or as an integer")
    return spelled(value)


def _fill(cell: Cell, value: Any) -> None:
    if isinstance(value, Mapping):
        cell.object.SetInParent()
        for name, member in value.items():
            _fill(cell.object.members[str(name)], member)
    elif isinstance(value, list | tuple | set | frozenset | np.ndarray):
        cell.list.SetInParent()
        for item in value:
            _fill(cell.list.items.add(), item)
    elif isinstance(value := _plain(value), bool):
        cell.boolean = value
    elif isinstance(value, int):
        cell.integer = value
    elif isinstance(value, float):
        cell.number = value
    elif value is not None:
        cell.text = value if isinstance(value, bytes) else value.encode(errors="surrogatepass")


def pack_cells(name: str, values: Iterable[Any]) -> bytes:
    """Values of any types, one by one."""
    column = Column(name=name)
    for row, value in enumerate(values):
        _fill(column.cells.add(), value)
        if value is ABSENT:
            column.absent_rows.append(row)
    return column.SerializeToString()


def _numbers_or_text(array: Any) -> Any:
    """The array as doubles or as text, or None if its cells have to go one by one."""
    kind = array.type
    if pa.types.is_dictionary(kind):
        levels = _numbers_or_text(array.dictionary)
        return None if levels is None else levels.take(array.indices)
    if pa.types.is_float64(kind) or pa.types.is_null(kind):
        return array.cast(pa.float64())
    if pa.types.is_float32(kind):
        return array.cast(pa.string()).cast(pa.float64())
    if pa.types.is_integer(kind):
        wide = array.cast(pa.float64(), safe=False)
        return wide if (pc.max(pc.abs(wide)).as_py() or 0) < _EXACT else array.cast(pa.large_string())
    if pa.types.is_timestamp(kind):
        return array.cast(pa.timestamp("s", kind.tz), safe=False).cast(pa.large_string())
    is_text = pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind)
    return array.cast(pa.large_string()) if is_text or pa.types.is_boolean(kind) or pa.types.is_date(kind) else None


def _as_arrow(series: pd.Series) -> Any:
    if isinstance(series.dtype, pd.SparseDtype):
        series = series.sparse.to_dense()
    values = series.cat.categories if isinstance(series.dtype, pd.CategoricalDtype) else series
    if values.dtype == object and pd.api.types.infer_dtype(values) not in _UNIFORM_OBJECTS:
        return None
    try:
        array = pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError):
        return None
    return _numbers_or_text(array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array)


def column_packer(name: str, series: pd.Series) -> tuple[Packer, np.ndarray | int]:
    """The column's packer, and about how many bytes each row takes."""
    if pd.api.types.is_complex_dtype(series):
        raise InvalidInput(f'Complex data not supported, as in column "{name}"')
    array = _as_arrow(series)
    if array is None:
        is_arrow = isinstance(series.dtype, pd.ArrowDtype)
        values = pa.array(series).to_pylist(maps_as_pydicts="strict") if is_arrow else list(series)
        sizes = np.array(
            [len(v) if isinstance(v, str) else 16 * len(v) if isinstance(v, list | dict) else 16 for v in values], int
        )
        return lambda start, stop: pack_cells(name, values[start:stop]), sizes
    head = Column(
        name=name, from_float32=str(series.dtype).lower() in ("float32", "float[pyarrow]")
    ).SerializeToString()
    if pa.types.is_float64(array.type):
        doubles = array.to_numpy(zero_copy_only=False)
        return lambda start, stop: head + field(Column, "numbers", doubles[start:stop].tobytes()), 8
    array = array.fill_null("")
    ends = np.frombuffer(array.buffers()[1], np.int64)[array.offset : array.offset + len(array) + 1]
    text, lengths = memoryview(array.buffers()[2] or b""), np.diff(ends)

    def pack(start: int, stop: int) -> bytes:
        cells = field(Column, "text", text[ends[start] : ends[stop]].tobytes())
        return head + cells + field(Column, "lengths", packed_integers(lengths[start:stop]))

    return pack, lengths
