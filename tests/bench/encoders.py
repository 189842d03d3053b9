"""Pre-trained encoders, beside transformers in PyTorch and ONNX Runtime in int8."""

import functools
import pathlib
import subprocess
import sys
import tempfile
import time
from typing import Any

import harness
import huggingface_hub
import numpy as np
import onnxruntime
import pandas as pd
import tokenizers
import torch
import transformers
from common import SERVER_CPU, Result, Results, column_rows, data_sets, fastest, on_cpu, public, request_file, serving
from onnxruntime import quantization
from onnxruntime.transformers import optimizer

MINI = "sentence-transformers/all-MiniLM-L6-v2"
E5 = "intfloat/e5-small-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BASE = "google-bert/bert-base-uncased"
# Elsewhere PyTorch emulates bf16, and is far faster in float.
HAS_BF16 = "avx512_bf16" in pathlib.Path("/proc/cpuinfo").read_text()
TOOL = harness.BIN / "scorenet-bench-encoder"


def folder_of(encoder: str) -> str:
    names = ["config.json", "tokenizer.json", "model.safetensors"]
    return str(huggingface_hub.snapshot_download(encoder, allow_patterns=names))


def rows_of(name: str, part: str = "train") -> Any:
    return pd.read_csv(public(name) / f"{part}.csv.gz", dtype=str, keep_default_na=False)


def tokenizer_of(encoder: str, max_tokens: int = 256) -> Any:
    tokenizer = tokenizers.Tokenizer.from_file(f"{folder_of(encoder)}/tokenizer.json")
    tokenizer.no_padding()
    tokenizer.enable_truncation(max_tokens)
    return tokenizer


def padded(tokenizer: Any, texts: list[str]) -> tuple[Any, Any]:
    """The ids and the attention mask."""
    rows = [tokenizer.encode(text).ids for text in texts]
    lengths = np.array([len(row) for row in rows])
    ids = np.array([row + [0] * (lengths.max() - len(row)) for row in rows])
    return ids, (np.arange(ids.shape[1]) < lengths[:, None]).astype(np.int64)


class MeanPooled(torch.nn.Module):
    def __init__(self, encoder: str) -> None:
        super().__init__()
        self.bert = transformers.BertModel.from_pretrained(folder_of(encoder), add_pooling_layer=False)

    def forward(self, ids: Any, mask: Any) -> Any:
        states = self.bert(input_ids=ids, attention_mask=mask).last_hidden_state
        return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


def inspect(mode: str, encoder: str, texts: list[str]) -> list[str]:
    with tempfile.NamedTemporaryFile() as file:
        file.write("".join(text + "\0" for text in texts).encode())
        file.flush()
        return subprocess.check_output([TOOL, mode, folder_of(encoder), file.name], text=True).split("\n")[:-1]


def agreement() -> Results:
    parts = [rows_of(spec["name"], part) for spec in data_sets("text") for part in ("train", "test")]
    texts = [text for part in parts for text in part.text]
    texts += [text for part in ("train", "test") for text in rows_of("clothing_reviews", part)["Review Text"]]
    sample = [text[:400] for text in texts[:: len(texts) // 40]]
    for encoder in (MINI, E5, MULTILINGUAL, BASE):
        tokenizer = tokenizer_of(encoder, 1 << 30)
        equal = sum(
            ours == " ".join(map(str, tokenizer.encode(text, add_special_tokens=False).ids))
            for ours, text in zip(inspect("ids", encoder, texts), texts, strict=True)
        )
        yield Result(f"Texts with equal token ids, {encoder}", "all the texts", equal, len(texts), "")
        with torch.no_grad():
            theirs = MeanPooled(encoder).eval()(*map(torch.tensor, padded(tokenizer, sample))).numpy()
        error = np.abs(np.loadtxt(inspect("embeddings", encoder, sample)) - theirs).max()
        yield Result(f"Largest difference from transformers, {encoder}", "", error * 1e6, None, "millionths")


def onnx_sessions(encoder: str, folder: pathlib.Path) -> list[Any]:
    """In int8, with and without ONNX Runtime's fused attention."""
    model = MeanPooled(encoder).eval()
    model.bert.set_attn_implementation("eager")
    example = tuple(map(torch.tensor, padded(tokenizer_of(encoder), ["one", "one and two"])))
    axes = {name: {0: "rows", 1: "tokens"} for name in ("ids", "mask")}
    plain, fused = folder / "plain.onnx", folder / "fused.onnx"
    torch.onnx.export(model, example, plain, input_names=list(axes), dynamic_axes=axes, dynamo=False)
    config = model.bert.config
    optimized = optimizer.optimize_model(str(plain), "bert", config.num_attention_heads, config.hidden_size)
    print(
        "ONNX Runtime fused", {k: n for k, n in optimized.get_fused_operator_statistics().items() if n}, file=sys.stderr
    )
    optimized.save_model_to_file(str(fused))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    sessions = []
    for graph in (plain, fused):
        quantization.quantize_dynamic(graph, folder / "int8.onnx", extra_options={"DefaultTensorType": 1})
        sessions.append(onnxruntime.InferenceSession(folder / "int8.onnx", options))
    return sessions


def run_onnx(session: Any, tokenizer: Any, texts: list[str], batch: int) -> None:
    """Batches are of similar lengths."""
    ordered = sorted(texts, key=len)
    for first in range(0, len(texts), batch):
        ids, mask = padded(tokenizer, ordered[first : first + batch])
        session.run(None, {"ids": ids, "mask": mask})


def scoring() -> Results:
    short, long = rows_of("sentence_polarity", "test")[["text"]], rows_of("imdb", "test")[["text"]]
    tokenizer = tokenizer_of(MINI)
    with serving() as server:
        rows_of("sentence_polarity")[:300].to_csv(server.folder / "rows.csv", index=False)
        server.run("train", "m", server.folder / "rows.csv", "--label", "label", "--encoder", MINI)
        server.run("export", "m", "-o", server.folder / "exported")
        sessions = onnx_sessions(MINI, server.folder)
        for work, requests, batches in (
            ("one short text", [short[i : i + 1] for i in range(200)], [1]),
            ("500 short texts", [short[:500]], [4, 16, 64]),
            ("50 long texts", [long[:50]], [1, 4]),
        ):
            files = [request_file(server, "m", column_rows(rows)) for rows in requests]
            command = [*on_cpu(SERVER_CPU), TOOL, "score", server.folder / "exported", *files]
            ours = float(subprocess.check_output(list(map(str, command))))
            texts = list(pd.concat(requests).text)
            theirs = min(
                fastest(functools.partial(run_onnx, session, tokenizer, texts, batch))
                for session in sessions
                for batch in batches
            )
            count = len(requests)
            yield Result(
                f"Score {work} with MiniLM in process",
                "ONNX Runtime, int8",
                ours / count,
                theirs / count,
            )


def pytorch_seconds_per_token(encoder: str, texts: list[str], frozen_blocks: int) -> float:
    """With no dropout, frozen embeddings, fused AdamW, and batches of 32 texts of similar lengths."""
    model, tokenizer = MeanPooled(encoder).eval(), tokenizer_of(encoder)
    for frozen in (model.bert.embeddings, *model.bert.encoder.layer[:frozen_blocks]):
        frozen.requires_grad_(False)
    head = torch.nn.Linear(model.bert.config.hidden_size, 2)
    weights = [weight for weight in (*model.parameters(), *head.parameters()) if weight.requires_grad]
    adam = torch.optim.AdamW(weights, 1e-4, fused=True)
    ordered = sorted(texts, key=lambda text: len(tokenizer.encode(text)))
    batches = [tuple(map(torch.tensor, padded(tokenizer, ordered[i : i + 32]))) for i in range(0, len(texts), 128)]

    def epoch() -> None:
        for ids, mask in batches:
            with torch.autocast("cpu", torch.bfloat16, enabled=HAS_BF16):
                loss = torch.nn.functional.cross_entropy(head(model(ids, mask)), torch.arange(len(ids)) % 2)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, 1)
            adam.step()
            adam.zero_grad()

    return fastest(epoch, 2) / sum(int(mask.sum()) for _, mask in batches)


def fine_tuning() -> Results:
    """Scorenet's time is that of the whole training, which makes three passes over nine tenths of these rows."""
    rows = rows_of("sentence_polarity")[:2500]
    tokens = 3 * 0.9 * sum(len(tokenizer.encode(text)) for tokenizer in [tokenizer_of(MINI)] for text in rows.text)

    def seconds(threads: int, *flags: str) -> float:
        with serving(threads) as server:
            rows.to_csv(server.folder / "rows.csv", index=False)
            trained = server.json(
                "train", "m", server.folder / "rows.csv", "--label", "label", "--encoder", MINI, *flags
            )
        return float(trained["info"]["training"]["seconds"])

    ours = seconds(1)
    peer = f"PyTorch, {'bf16' if HAS_BF16 else 'float'}"
    for beside, blocks in ((peer, 0), (f"{peer}, the same blocks frozen", 2)):
        theirs = tokens * pytorch_seconds_per_token(MINI, list(rows.text), blocks)
        yield Result("Fine-tune MiniLM on 2,500 sentences", beside, ours, theirs)
    yield Result("The same on two threads", "one thread", seconds(2), ours)
    yield Result("The same with `--frozen`", "fine-tuning", seconds(1, "--frozen"), ours)


def accuracy() -> Results:
    """On two threads, with at most 2,000 test rows."""
    specs = {spec["name"]: spec for spec in data_sets("text") + data_sets("mixed")}
    cases = [("tweet_emotion", 1000, encoder) for encoder in (E5, MINI, BASE)]
    cases += [("waimai_10k", 8990, MULTILINGUAL), ("imdb", 2000, MINI), ("clothing_reviews", 3000, MINI)]
    with serving(2) as server:
        train, test = server.folder / "train.csv", server.folder / "test.csv"

        def measure(spec: Any, *flags: str) -> tuple[float, float]:
            ignored = ["--ignore", ",".join(spec["ignore"])] if spec["ignore"] else []
            start = time.perf_counter()
            server.run("train", "m", train, "--label", spec["label"], *ignored, *flags)
            seconds = time.perf_counter() - start
            evaluation = server.json("evaluate", "m", test)["evaluation"]
            server.run("delete", "m")
            return evaluation["accuracy"], seconds

        for name, count, encoder in cases:
            rows_of(name).sample(frac=1, random_state=0)[:count].to_csv(train, index=False)
            rows_of(name, "test").sample(frac=1, random_state=0)[:2000].to_csv(test, index=False)
            plain, _ = measure(specs[name])
            for flags in (["--frozen"], []):
                score, seconds = measure(specs[name], "--encoder", encoder, *flags)
                how = f"{encoder.split('/')[1]} {'frozen' if flags else 'fine-tuned'} in {seconds:.0f} s"
                work = f"Accuracy from {count:,} rows of {name}, {how}"
                yield Result(work, "no encoder", score, plain, "")
