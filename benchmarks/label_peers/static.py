"""model2vec's classifier, on static vectors that it distils from the same encoder."""

from pathlib import Path

from model2vec import StaticModel
from model2vec.distill import distill
from model2vec.inference import StaticModelPipeline
from model2vec.train import StaticModelForClassification

from benchmarks.classifier_runs import Labeller
from gistline_training.examples import Example


def train(
    folder: Path, encoder: str, labels: list[str], rows: list[Example], dev: list[Example]
) -> None:
    vectors = folder.with_name(f"static-{Path(encoder).name}")
    if not vectors.exists():
        distill(encoder).save_pretrained(vectors)
    model = StaticModelForClassification.from_static_model(
        model=StaticModel.from_pretrained(vectors)
    )
    (texts, targets), (dev_texts, dev_targets) = (
        map(list, zip(*examples, strict=True)) for examples in (rows, dev)
    )
    model.fit(texts, targets, X_val=dev_texts, y_val=dev_targets)
    model.to_pipeline().save_pretrained(str(folder))


def load(folder: Path, labels: list[str]) -> Labeller:
    model = StaticModelPipeline.from_pretrained(folder)
    return lambda texts: model.predict(list(texts)).tolist()
