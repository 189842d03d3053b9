"""ScorenetClassifier inside scikit-learn."""

import pickle
import subprocess
import sys

import harness
import numpy as np
import pandas as pd
import pytest
from scorenet import ScorenetClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

pytestmark = pytest.mark.filterwarnings("ignore::scorenet.ScorenetWarning")

# docs/python.md lists these for users.
WEIGHTS = "rows are dealt to folds and batches one by one, so a weight of 2 equals a second row only on average"
CANNOT_APPLY = {f"check_sample_weight_equivalence_on_{form}_data": WEIGHTS for form in ("dense", "sparse")}


@parametrize_with_checks([ScorenetClassifier()], expected_failed_checks=lambda _: CANNOT_APPLY, xfail_strict=True)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_a_raw_frame_is_searched_in_parallel_and_the_winner_pickles(loans, tmp_path):
    frame = pd.read_csv(loans)
    labels = (frame.pop("status") == "bad") * 10
    search = GridSearchCV(
        ScorenetClassifier(), {"hidden": [[], [16]]}, cv=2, scoring="roc_auc", n_jobs=2, error_score="raise"
    )
    assert search.fit(frame, labels).best_score_ > 0.7
    assert set(search.predict(frame)) == {0, 10}
    (tmp_path / "pickled").write_bytes(pickle.dumps((search, frame)))
    program = (
        "import pickle, sys; m, x = pickle.load(sys.stdin.buffer); pickle.dump(m.predict_proba(x), sys.stdout.buffer)"
    )
    elsewhere = subprocess.check_output([sys.executable, "-c", program], input=(tmp_path / "pickled").read_bytes())
    np.testing.assert_array_equal(pickle.loads(elsewhere), search.predict_proba(frame))


def test_texts_go_in_raw_or_through_a_pipeline(tmp_path):
    reviews = pd.read_csv(harness.sample(tmp_path / "reviews.csv", "reviews", 600))
    for estimator in (ScorenetClassifier(), make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), ScorenetClassifier())):
        assert cross_val_score(estimator, reviews["text"], reviews["sentiment"], cv=2, error_score="raise").min() > 0.7
