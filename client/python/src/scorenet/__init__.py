"""The client of Scorenet, a service that trains and serves classifiers."""

from typing import TYPE_CHECKING, Any

from scorenet._client import Client
from scorenet._errors import (
    AccessDenied,
    Conflict,
    InvalidInput,
    LimitExceeded,
    NotFound,
    ScorenetError,
    ScorenetWarning,
    Unavailable,
)
from scorenet._local import local
from scorenet._version import Version

if TYPE_CHECKING:
    from scorenet._estimator import ScorenetClassifier as ScorenetClassifier

__all__ = [
    "AccessDenied",
    "Client",
    "Conflict",
    "InvalidInput",
    "LimitExceeded",
    "NotFound",
    "ScorenetError",
    "ScorenetWarning",
    "Unavailable",
    "Version",
    "local",
]


def __getattr__(name: str) -> Any:
    # Only the estimator needs scikit-learn.
    if name != "ScorenetClassifier":
        raise AttributeError(f"module 'scorenet' has no attribute {name!r}")
    from scorenet._estimator import ScorenetClassifier

    return ScorenetClassifier
