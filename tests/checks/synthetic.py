"""Small synthetic files, each with a known rule behind its labels."""

import csv
import json
import math
import pathlib
import random
from collections.abc import Callable, Sequence
from typing import Any

Row = dict[str, Any]


def write(path: pathlib.Path, rows: Sequence[Row]) -> pathlib.Path:
    """As JSON Lines if the name says so, else as CSV."""
    with path.open("w", newline="") as file:
        if path.suffix == ".jsonl":
            file.writelines(json.dumps(row) + "\n" for row in rows)
        else:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)
    return path


def read(path: pathlib.Path) -> list[Row]:
    return list(csv.DictReader(path.read_text().splitlines()))


def outcome(dice: random.Random, log_odds: float) -> str:
    return "bad" if dice.random() < 1 / (1 + math.exp(-log_odds)) else "good"


def points(count: int, seed: int, slope: float = 1.0, shift: float = 0.0) -> list[Row]:
    """Six normal fields, of which only the first bears on the status."""
    dice = random.Random(seed)
    rows: list[Row] = [{name: round(dice.gauss(0, 1), 3) for name in "abcdef"} for _ in range(count)]
    return [{**row, "status": outcome(dice, shift + slope * row["a"])} for row in rows]


def customers(count: int, seed: int, name: str = "customer_id") -> list[Row]:
    """Five rows of each, which share an income and a status."""
    dice = random.Random(seed)
    rows = []
    for number in range(count):
        wealth = dice.gauss(0, 1)
        shared = {name: f"C{seed}-{number}", "income": round(50_000 + 9_000 * wealth)}
        status = outcome(dice, -0.6 * wealth)
        rows += [{**shared, "balance": dice.randrange(5_000), "status": status} for _ in range(5)]
    dice.shuffle(rows)
    return rows


def risky(field: str, value: Callable[[random.Random], tuple[Any, bool]], count: int = 600, seed: int = 1) -> list[Row]:
    """`value` gives the field's cell, and whether it makes a row likely to be bad. The income is noise."""
    dice = random.Random(seed)
    rows = []
    for _ in range(count):
        cell, is_risky = value(dice)
        income = dice.randrange(20_000, 90_000)
        rows.append({field: cell, "income": income, "status": outcome(dice, 3 if is_risky else -3)})
    return rows


def one_of(levels: Sequence[Any], risky_level: Any) -> Callable[[random.Random], tuple[Any, bool]]:
    def value(dice: random.Random) -> tuple[Any, bool]:
        level = dice.choice(levels)
        return level, level == risky_level

    return value
