"""A stock gRPC client, with none of the C++ client's own ways."""

import json
from typing import Any

import grpc
from scorenet.v1 import scorenet_pb2, scorenet_pb2_grpc

RETRY = {
    "maxAttempts": 5,
    "initialBackoff": "0.05s",
    "maxBackoff": "1s",
    "backoffMultiplier": 3,
    "retryableStatusCodes": ["UNAVAILABLE"],
}
BALANCED = {"loadBalancingConfig": [{"round_robin": {}}], "methodConfig": [{"name": [{}], "retryPolicy": RETRY}]}


def messages() -> Any:
    return scorenet_pb2


def stub(*addresses: str, **options: int) -> Any:
    """With several addresses it balances, and retries UNAVAILABLE."""
    own: dict[str, object] = {"use_local_subchannel_pool": 1, "enable_http_proxy": 0, "max_receive_message_length": -1}
    own |= {"initial_reconnect_backoff_ms": 100, "max_reconnect_backoff_ms": 200, **options}
    if len(addresses) > 1:
        own["service_config"] = json.dumps(BALANCED)
    channel = grpc.insecure_channel("ipv4:" + ",".join(addresses), [(f"grpc.{k}", v) for k, v in own.items()])
    return scorenet_pb2_grpc.ScorenetStub(channel)


def train_rate(client: Any, name: str, percent: int) -> int:
    """Trains a model of two-element vectors whose probability of "yes" is about that, and returns its version."""
    rows = {"matrix": [float(i) for i in range(800)], "width": 2}
    labels = ["yes" if i * 37 % 100 < percent else "no" for i in range(400)]
    request = messages().TrainRequest(model=name, rows={**rows, "labels": labels}, promotion="ALWAYS")
    return int(client.Train(request, timeout=30).version)


def ask(name: str, rows: int = 1) -> Any:
    return messages().PredictRequest(model=name, rows={"matrix": [400.0] * 2 * rows, "width": 2})
