"""Reads the file that `scorenet export` writes, as docs/format.md describes it."""

import importlib
import pathlib
import struct
from typing import Any

import numpy as np


def read_model(path: pathlib.Path) -> Any:
    """Call harness.generate_protos first."""
    raw = path.read_bytes()
    _magic, _format, info_bytes, _checksum = struct.unpack_from("<8sIIQ", raw)
    return importlib.import_module("scorenet.stored.model_pb2").Model.FromString(raw[24 + info_bytes :])


def plain_layers(model: Any) -> list[tuple[Any, Any]]:
    """The weights and biases of a one-member model of dense vectors, with its scaling and calibration folded in."""
    (member,) = model.members
    layers = [(np.array(layer.dense).reshape(-1, len(layer.bias)), np.array(layer.bias)) for layer in member.layers]
    scales, shifts = np.array(model.encoder.vectors.scales), np.array(model.encoder.vectors.shifts)
    weights, bias = layers[0]
    layers[0] = (scales[:, None] * weights, bias - (shifts * scales) @ weights)
    weights, bias = layers[-1]
    layers[-1] = (weights * model.slopes, bias * model.slopes + model.shifts)
    return layers
