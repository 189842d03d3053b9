"""Times Scorenet beside its peers, and prints the table of docs/performance.md."""

import argparse
import importlib
import os
import pathlib
import sys
import tempfile
from typing import Any

SECTIONS = {
    "networks": ["training", "forward"],
    "rpc": ["calls", "mlserver", "triton", "latency"],
    "interfaces": ["http", "python"],
    "features": ["each_interface", "console"],
    "decisions": ["recording", "ten_million"],
    "tables": ["training", "trees_alone", "scoring", "two_threads", "busy_machine", "large_file"],
    "texts": ["imdb", "chinese", "sparse_linear", "accuracy", "word_vectors"],
    "encoders": ["agreement", "scoring", "fine_tuning", "accuracy"],
    "scale": ["tenfold", "tenfold_trees", "memory", "many_models", "soak"],
}
ALL = [f"{module}.{name}" for module, names in SECTIONS.items() for name in names]


def spell(value: float, unit: str) -> str:
    if unit == "s":
        scale, unit = next(((s, u) for s, u in ((1e-6, "ns"), (1e-3, "µs"), (1, "ms")) if value < s), (1e3, "s"))
        value *= 1e3 / scale
    if unit in ("", "nats"):
        return f"{value:.4f}"
    return f"{value:.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def row(result: Any) -> str:
    theirs = " | " if result.theirs is None else f"{spell(result.theirs, result.unit)} | {result.ratio:.2f}"
    return f"| {result.work} | {spell(result.ours, result.unit)} | {result.beside} | {theirs} |"


def draw(results: list[Any], path: pathlib.Path) -> None:
    """The timings that have another product beside them."""
    from matplotlib import pyplot

    peers = ("PyTorch", "scikit", "ONNX", "MLServer", "Triton", "CatBoost", "LightGBM", "fastText", "Vowpal")
    shown = [r for r in reversed(results) if r.unit == "s" and any(peer in r.beside for peer in peers)]
    _, axes = pyplot.subplots(figsize=(11, 1 + 0.24 * len(shown)), layout="constrained")
    names = [f"{r.work.replace('`', '')} · {r.beside.replace(' behind synchronous gRPC', ' server')}" for r in shown]
    colours = ["#2563b0" if r.ratio >= 1 else "#d9701f" for r in shown]
    bars = axes.barh(names, [r.ratio - 1 for r in shown], left=1, color=colours, log=True)
    axes.bar_label(bars, [f"{r.ratio:.3g}" for r in shown], padding=4)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(x=0.12, y=0.01)
    axes.set_xlabel("Times the peer's speed; orange where the peer is faster")
    pyplot.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sections", nargs="*", help=f"beginnings of the names {', '.join(ALL)}; by default all but the soak"
    )
    parser.add_argument("--chart", type=pathlib.Path, help="a PNG file to draw the ratios in")
    arguments = parser.parse_args()
    chosen = [name for name in ALL if name.startswith(tuple(arguments.sections))] if arguments.sections else ALL[:-1]

    # Before any peer is imported: one thread each, and the kernels that OpenBLAS itself would choose.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", GRPC_ENABLE_FORK_SUPPORT="0")
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    sys.path.append(str(pathlib.Path(__file__).resolve().parents[1] / "checks"))
    import common
    import harness

    results = []
    print("| Work | Scorenet | Beside | Its figure | Ratio |\n|---|--:|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        harness.generate_protos(pathlib.Path(folder))
        for section in chosen:
            module, name = section.split(".")
            try:
                for result in getattr(importlib.import_module(module), name)():
                    print(row(result), flush=True)
                    results.append(result)
            except common.Absent as absent:
                print(f"skipped {section}: {absent}", file=sys.stderr)
    if arguments.chart:
        draw(results, arguments.chart)


if __name__ == "__main__":
    main()
