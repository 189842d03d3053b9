"""Networks of a given shape: training beside PyTorch and scikit-learn, and scoring beside ONNX Runtime."""

import itertools
import pathlib
import warnings
from typing import Any

import exported
import harness
import numpy as np
import onnx
import onnxruntime
import torch
from common import Result, Results, fastest, in_process, matrix_rows, serving, train_vectors, vectors
from sklearn import neural_network

Shape = tuple[int, ...]
# The last two were not tuned on.
SHAPES = [(64, 64, 32, 2), (128, 128, 64, 2), (784, 256, 128, 10), (37, 50, 19, 3), (100, 200, 1000)]
ONNX_RUNTIME = next(pathlib.Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.so.*"))


def spell(shape: Shape) -> str:
    return "-".join(map(str, shape))


def torch_epoch(shape: Shape, inputs: Any, labels: Any, batch: int) -> float:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    layers = [
        part for a, b in itertools.pairwise(shape) for part in (torch.nn.Linear(a, b), torch.nn.ReLU(inplace=True))
    ]
    network = torch.nn.Sequential(*layers[:-1])
    optimizer = torch.optim.AdamW(network.parameters(), fused=True)
    x, y = torch.from_numpy(inputs), torch.from_numpy(labels)

    def epoch() -> None:
        for rows in torch.randperm(len(x)).split(batch):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(network(x[rows]), y[rows]).backward()
            optimizer.step()

    return fastest(epoch, 4)


def sklearn_epoch(shape: Shape, inputs: Any, labels: Any, batch: int) -> float:
    with warnings.catch_warnings(action="ignore"):
        return (
            fastest(
                lambda: neural_network.MLPClassifier(shape[1:-1], batch_size=batch, max_iter=2).fit(inputs, labels), 2
            )
            / 2
        )


def training() -> Results:
    rows = 20_000
    for shape in SHAPES:
        inputs, labels = vectors(rows, shape[0], shape[-1])
        epochs = 40 if shape[1] < 200 else 10
        for batch in (256, 32):
            settings = {
                "hidden": {"units": shape[1:-1]},
                "batch_size": batch,
                "epochs": epochs,
                "patience": 0,
                "learning_rate": 0.001,
            }
            with serving() as server:
                seconds = min(train_vectors(server, "m", inputs, labels, **settings).training.seconds for _ in range(2))
            peers = {
                "PyTorch": torch_epoch(shape, inputs, labels, batch),
                "scikit-learn": sklearn_epoch(shape, inputs, labels, batch),
            }
            best = min(peers, key=peers.__getitem__)
            # Scorenet's time also has its encoding and measuring, and the tenth that it holds out does not count.
            yield Result(
                f"Train {spell(shape)}, batch {batch}, a row",
                best,
                seconds / epochs / (0.9 * rows),
                peers[best] / rows,
            )


def train_briefly(server: harness.Server, shape: Shape) -> tuple[Any, pathlib.Path]:
    """Trains the model "m", and returns its rows and an ONNX graph of the same weights."""
    inputs, labels = vectors(20_000, shape[0], shape[-1])
    train_vectors(
        server, "m", inputs, labels, hidden={"units": shape[1:-1]}, epochs=1, classes=list(map(str, range(shape[-1])))
    )
    server.run("export", "m", "-o", server.folder / "m")
    layers = exported.plain_layers(exported.read_model(server.folder / "m"))
    if shape[-1] == 2:
        weights, bias = layers[-1]
        layers[-1] = (np.hstack([0 * weights, weights]), np.hstack([0 * bias, bias]))
    nodes, constants, flow = [], [], "x"
    for i, (weights, bias) in enumerate(layers):
        constants += [onnx.numpy_helper.from_array(np.float32(a), n) for a, n in [(weights, f"w{i}"), (bias, f"b{i}")]]
        nodes.append(onnx.helper.make_node("Gemm", [flow, f"w{i}", f"b{i}"], [f"sum{i}"]))
        flow = "p" if i + 1 == len(layers) else f"out{i}"
        nodes.append(onnx.helper.make_node("Softmax" if flow == "p" else "Relu", [f"sum{i}"], [flow]))
    ends = [
        [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None, size])]
        for name, size in [("x", shape[0]), ("p", shape[-1])]
    ]
    graph = onnx.helper.make_graph(nodes, "m", *ends, constants)
    onnx.save(
        onnx.helper.make_model(graph, ir_version=9, opset_imports=[onnx.helper.make_opsetid("", 17)]),
        server.folder / "m.onnx",
    )
    return inputs, server.folder / "m.onnx"


def forward() -> Results:
    for shape in SHAPES:
        with serving() as server:
            inputs, graph = train_briefly(server, shape)
            for rows in (1, 1024):
                seconds = in_process(server, "m", matrix_rows(inputs[:rows]), ONNX_RUNTIME, graph)
                yield Result(
                    f"Score {rows:,} in process, {spell(shape)}",
                    "ONNX Runtime",
                    seconds["score"],
                    seconds["onnx"],
                )
