"""gistline against a linear model on TF-IDF, on banking77."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.svm import LinearSVC

import gistline
from benchmarks.timing import milliseconds_for_one, rates
from benchmarks.workspace import DataSet, trained
from gistline_training.evaluation import as_cases, evaluate
from gistline_training.examples import Example
from gistline_training.metrics import label_scores
from gistline_training.restore import load_in_torch


def train_svm(examples: Sequence[Example]) -> Pipeline:
    features = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
    )
    tuned = GridSearchCV(LinearSVC(random_state=0), {"C": [0.3, 1, 3]}, cv=3, n_jobs=-1)
    return make_pipeline(features, tuned).fit(*zip(*examples, strict=True))


def measure(root: Path) -> str:
    data = DataSet(root, "classifier", "banking77")
    entry = trained(data.task, data.name, data.file("train"))
    model = gistline.load(entry.folder)
    started = time.perf_counter()
    svm = train_svm(data.examples("train"))
    training_seconds = (entry.manifest.run.seconds, time.perf_counter() - started)

    contenders: dict[str, Callable[[Sequence[str]], list[str]]] = {
        "gistline": lambda texts: [result.label for result in model.classify(texts)],
        "TF-IDF and a linear SVM": lambda texts: svm.predict(texts).tolist(),
    }
    test = data.examples("test")
    texts, labels = zip(*test, strict=True)
    speeds = rates(contenders, texts)
    lines = [
        "| | Accuracy | Macro-F1 | Texts/s | One text, ms | Training, s |",
        "|---|---|---|---|---|---|",
    ]
    for (name, classify), took in zip(contenders.items(), training_seconds, strict=True):
        accuracy, f1 = label_scores(classify(texts), labels).values()
        one = milliseconds_for_one(classify, texts[:100])
        cells = f"{accuracy:.2f} | {f1:.2f} | {speeds[name]:,.0f} | {one:.1f} | {took:.0f}"
        lines.append(f"| {name} | {cells} |")
    accuracy, f1 = evaluate(load_in_torch(entry.folder), as_cases(test)).scores.values()
    lines.append(f"| gistline before export, float32 | {accuracy:.2f} | {f1:.2f} | | | |")
    return "\n".join(lines)
