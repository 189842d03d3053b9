"""Scorenet as a scikit-learn classifier."""

import collections
import contextlib
import functools
import hashlib
import os
import threading
import uuid
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from scorenet._client import Client
from scorenet._columns import spelled
from scorenet._errors import InvalidInput, ScorenetWarning
from scorenet._local import local

_LOADED_MODELS = 16


class _Workbench:
    """A private server, which holds the models that were used last."""

    def __init__(self) -> None:
        self.client = local()
        self._lock = threading.Lock()
        # How many predictions are using each model, the least recent first.
        self._users: collections.OrderedDict[str, int] = collections.OrderedDict()

    @contextlib.contextmanager
    def holding(self, name: str, exported: bytes) -> Iterator[Client]:
        with self._lock:
            if name not in self._users:
                for idle in [other for other, users in self._users.items() if not users][:-_LOADED_MODELS]:
                    self.client.delete(idle)
                    del self._users[idle]
                with warnings.catch_warnings(action="ignore", category=ScorenetWarning):
                    self.client.import_model(name, exported, promote="always")
            self._users[name] = self._users.pop(name, 0) + 1
        try:
            yield self.client
        finally:
            with self._lock:
                self._users[name] -= 1


@functools.cache
def _workbench(process: int) -> _Workbench:
    """One for each process, as a channel does not survive a fork."""
    return _Workbench()


class ScorenetClassifier(ClassifierMixin, BaseEstimator):
    """Trains and scores on a private server. The model is kept in `model_`, which any server can import.

    A frame may hold text, categories, dates and missing values. `settings` takes any other argument of Client.train.
    """

    def __init__(
        self,
        *,
        trees: bool | None = None,
        hidden: Sequence[int] | None = None,
        random_state: Any = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.trees = trees
        self.hidden = hidden
        self.random_state = random_state
        self.settings = settings

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if y is None:
            raise InvalidInput("ScorenetClassifier requires y to be passed, but the target y is None")
        rows = self._checked(X, reset=True)
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_classification_targets(y)
        classes, positions = np.unique(y, return_inverse=True)
        names = [spelled(label) for label in classes]
        seed = None if self.random_state is None else check_random_state(self.random_state).randint(2**31)
        settings = {"trees": self.trees, "hidden": self.hidden, "seed": seed, "classes": names, **(self.settings or {})}
        weights = None if sample_weight is None else column_or_1d(sample_weight, dtype=float)
        if weights is not None and not weights.any():
            raise InvalidInput("every sample weight is zero")
        client, name = _workbench(os.getpid()).client, uuid.uuid4().hex
        self.version_ = client.train(name, rows, np.array(names, object)[positions], weights=weights, **settings)
        self.model_ = client.export_model(name)
        client.delete(name)
        self.classes_ = classes
        self._digest = hashlib.sha256(self.model_).hexdigest()
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        scores = self._scores(X)
        probabilities = scores[[f"p_{spelled(label)}" for label in self.classes_]].to_numpy(float)
        return np.asarray(probabilities / probabilities.sum(axis=1, keepdims=True))

    def predict(self, X: Any) -> np.ndarray:
        """With the model's threshold, if it has one."""
        labels = self._scores(X)["label"]
        return np.asarray(self.classes_[pd.Index(map(spelled, self.classes_)).get_indexer(labels)])

    def _scores(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        rows = self._checked(X, reset=False)
        with _workbench(os.getpid()).holding(self._digest, self.model_) as client:
            return client.predict(self._digest, rows)

    def _checked(self, X: Any, reset: bool) -> Any:
        if isinstance(X, pd.DataFrame):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        is_list = isinstance(X, list | tuple | pd.Series) or getattr(X, "ndim", 0) == 1
        if is_list and len(X) and any(isinstance(item, str | Mapping) for item in X):
            return X
        return validate_data(self, X, reset=reset, accept_sparse="csr", dtype=None if _has_text(X) else "numeric")


def _has_text(X: Any) -> bool:
    return isinstance(X, np.ndarray) and X.dtype.kind in "OUS" and any(isinstance(cell, str) for cell in X.flat)
