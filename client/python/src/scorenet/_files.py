"""Reads the files that a call may name in place of its rows."""

import json
import pathlib
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from scorenet._errors import InvalidInput
from scorenet.v1.rows_pb2 import CellFormat


def _read_sheet(path: pathlib.Path) -> pd.DataFrame:
    # Cells keep the types that they have in the sheet, so the code 042 stays text, and NA may be Namibia.
    sheet = pd.read_excel(path, header=None, dtype=object, na_filter=False)
    is_filled = sheet != ""
    sheet = sheet.loc[is_filled.any(axis=1), is_filled.any()]
    # A title fills one cell of its row.
    while sheet.shape[1] > 1 and len(sheet) > 1 and (sheet.iloc[0] != "").sum() == 1:
        sheet = sheet.iloc[1:]
    if sheet.empty:
        raise InvalidInput(f"the first sheet of {path} is empty")
    return sheet.iloc[1:].set_axis(sheet.iloc[0].tolist(), axis=1).reset_index(drop=True)


def _read_delimited(path: pathlib.Path) -> tuple[pd.DataFrame, CellFormat]:
    with pa.input_stream(path) as file:
        header = file.read(1 << 16).lstrip().partition(b"\n")[0]
    separator = max(",;\t|", key=lambda mark: header.count(mark.encode()))
    layout = csv.ParseOptions(delimiter=separator, newlines_in_values=True)
    # The server types the cells.
    texts = csv.ConvertOptions(column_types=dict.fromkeys(csv.open_csv(path, None, layout).schema.names, pa.string()))
    frame = csv.read_csv(path, None, layout, texts).to_pandas(types_mapper=pd.ArrowDtype)
    frame = frame[(frame != "").any(axis=1)].reset_index(drop=True)
    return frame, CellFormat(decimal=CellFormat.UNKNOWN if separator == ";" else CellFormat.PROBABLY_POINT)


def read_file(path: pathlib.Path) -> tuple[Any, CellFormat]:
    """A frame or a list of records, and how its text spells numbers."""
    kind = path.suffix.lower()
    try:
        if kind in (".parquet", ".pq") or path.is_dir():
            return pd.read_parquet(path, dtype_backend="pyarrow"), CellFormat()
        if kind in (".xlsx", ".xlsm", ".xls", ".ods"):
            return _read_sheet(path), CellFormat(decimal=CellFormat.PROBABLY_POINT)
        if kind in (".jsonl", ".ndjson"):
            return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()], CellFormat()
        return _read_delimited(path)
    except ValueError as error:
        raise InvalidInput(f"cannot read {path}: {error}. The command line reads more forms of file") from error
