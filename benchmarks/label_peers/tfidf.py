"""A linear SVM on the TF-IDF of words and characters, with its `C` cross-validated."""

from pathlib import Path

import joblib
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from benchmarks.classifier_runs import Labeller
from gistline_training.examples import Example
from gistline_training.origins import ENGLISH_ENCODER


def train(
    folder: Path, encoder: str, labels: list[str], rows: list[Example], dev: list[Example]
) -> None:
    lengths = (2, 5) if encoder == ENGLISH_ENCODER else (1, 3)
    features = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=lengths, sublinear_tf=True),
    )
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    tuned = GridSearchCV(LinearSVC(random_state=0), {"C": [0.1, 0.3, 1, 3]}, cv=folds, n_jobs=-1)
    # It needs no held-out rows, so it learns from them too.
    model = make_pipeline(features, tuned).fit(*zip(*rows, *dev, strict=True))
    joblib.dump(model, folder / "model.joblib")


def load(folder: Path, labels: list[str]) -> Labeller:
    model = joblib.load(folder / "model.joblib")
    return lambda texts: model.predict(texts).tolist()
