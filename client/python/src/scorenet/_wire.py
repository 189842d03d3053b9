"""Writes the few large fields of a request as bytes, since protobuf's Python takes numbers one at a time.

Serialised messages merge when they are joined, so these can follow a message that protobuf has written.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)


def field(message: Any, name: str, payload: bytes) -> bytes:
    """A field of that message class that holds bytes, a message or packed numbers."""
    return _varint(message.DESCRIPTOR.fields_by_name[name].number << 3 | 2) + _varint(len(payload)) + payload


def in_field(message: Any, name: str, payloads: Iterable[bytes]) -> Iterator[bytes]:
    """One message for each payload."""
    return (field(message, name, payload) for payload in payloads)


def packed_integers(numbers: np.ndarray) -> bytes:
    """Of numbers from 0 to 2**32 - 1."""
    if numbers.max(initial=0) < 0x80:
        return numbers.astype(np.uint8).tobytes()
    # [numbers, 5]: what is left of each number at each of its bytes.
    rests = numbers.astype(np.int64)[:, None] >> np.arange(0, 35, 7)
    is_written = rests > 0
    is_written[:, 0] = True
    return (rests & 0x7F | (rests > 0x7F) << 7).astype(np.uint8)[is_written].tobytes()
