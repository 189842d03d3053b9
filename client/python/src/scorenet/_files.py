"""Reads the files that a call may name in place of its rows."""

import json
import pathlib
import re
import zipfile
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from scorenet._errors import InvalidInput
from scorenet.v1.rows_pb2 import CellFormat


def with_index_fields(frame: pd.DataFrame) -> pd.DataFrame:
    """With a column for each named level of its index."""
    names = [name for name in frame.index.names if isinstance(name, str) and name not in frame.columns]
    return frame.assign(**{name: frame.index.get_level_values(name) for name in names}) if names else frame


def _cell_value(saved: Any, typed: Any) -> Any:
    """`saved` has a formula's result, and `typed` the formula."""
    if typed.data_type == "f" and saved.value is None and saved.data_type != "str":
        raise ValueError(f"the formula in {typed.coordinate} has no saved result; save the workbook in Excel")
    if saved.data_type == "n" and saved.value is not None and "%" in re.sub(r'"[^"]*"|\\.', "", saved.number_format):
        # As the sheet shows it, and as its CSV would have it.
        return f"{saved.value * 100:.15g}%"
    return "" if saved.value is None else saved.value


def _read_sheet(path: pathlib.Path) -> pd.DataFrame:
    """Cells keep the types that they have in the sheet, so the code 042 stays text, and NA may be Namibia."""
    import openpyxl

    with path.open("rb") as one, path.open("rb") as other:
        saved = openpyxl.load_workbook(one, read_only=True, data_only=True).worksheets[0]
        typed = openpyxl.load_workbook(other, read_only=True).worksheets[0]
        # Some programs state too small a size.
        saved.reset_dimensions()
        typed.reset_dimensions()
        rows = [list(map(_cell_value, *pair)) for pair in zip(saved.rows, typed.rows, strict=True)]
    sheet = pd.DataFrame(rows, dtype=object)
    is_filled = sheet.notna() & (sheet != "")
    widths = is_filled.sum(axis=1)
    if not widths.any():
        raise ValueError("its first sheet is empty")
    # A title is much narrower than the table.
    top = int((2 * widths > widths.max()).idxmax())
    table = sheet.loc[(widths > 0) & (sheet.index >= top), is_filled[top:].any()]
    return table.iloc[1:].set_axis(table.iloc[0].tolist(), axis=1).set_axis(table.index[1:] - top - 1)


def _read_delimited(path: pathlib.Path) -> tuple[pd.DataFrame, CellFormat]:
    with pa.input_stream(path) as file:
        header = file.read(1 << 16).lstrip().partition(b"\n")[0]
    separator = max(",;\t|", key=lambda mark: header.count(mark.encode()))
    layout = csv.ParseOptions(delimiter=separator, newlines_in_values=True)
    # The server types the cells.
    texts = csv.ConvertOptions(column_types=dict.fromkeys(csv.open_csv(path, None, layout).schema.names, pa.string()))
    frame = csv.read_csv(path, None, layout, texts).to_pandas(types_mapper=pd.ArrowDtype)
    frame = frame[(frame != "").any(axis=1)]
    # 1,250 may be a decimal where commas do not separate the cells.
    may_use_comma = separator == ";" or (
        separator != "," and any(column.str.fullmatch(r"\D{0,4}[\d.]+,\d+\D{0,4}").any() for _, column in frame.items())
    )
    return frame, CellFormat(decimal=CellFormat.UNKNOWN if may_use_comma else CellFormat.PROBABLY_POINT)


def read_file(path: pathlib.Path) -> tuple[Any, CellFormat]:
    """A frame or a list of records, and how its text spells numbers.

    Empty rows are left out, and the others keep the index that pandas would give them.
    """
    kinds = {suffix.lower() for suffix in path.suffixes[-2:]}
    try:
        if kinds & {".parquet", ".pq"} or path.is_dir():
            return with_index_fields(pd.read_parquet(path, dtype_backend="pyarrow")), CellFormat()
        if kinds & {".xls", ".xlsb", ".ods", ".numbers"}:
            raise ValueError("save it as .xlsx")
        if kinds & {".xlsx", ".xlsm"}:
            return _read_sheet(path), CellFormat(decimal=CellFormat.PROBABLY_POINT)
        if kinds & {".json", ".jsonl", ".ndjson"}:
            with pa.input_stream(path) as file:
                text = file.read().decode("utf-8-sig").strip()
            lines = [line for line in text.split("\n") if line.strip()]
            return json.loads(text) if text.startswith("[") else list(map(json.loads, lines)), CellFormat()
        return _read_delimited(path)
    except (ValueError, OSError, zipfile.BadZipFile) as error:
        raise InvalidInput(f"cannot read {path}: {error}. The command line reads more forms of file") from error
