"""The files of a model folder, and the manifest that describes them."""

import hashlib
import re
from pathlib import Path
from typing import Self

from pydantic import AwareDatetime, Field, model_validator

from gistline_models.config import EncoderShape, ModelConfig
from gistline_models.errors import GistlineError
from gistline_models.records import Record, read_versioned

FORMAT_VERSION = 5
MANIFEST = "manifest.json"
TOKENIZER = "tokenizer.json"
VOCABULARY = "vocabulary.json"
WEIGHTS = "weights.safetensors"
PROTOTYPES = "prototypes.npz"
ENCODE_GRAPH = "encode.onnx"
STEP_GRAPH = "step.onnx"


class FeatureWeights(Record):
    """What a word adds to a summary's score, for each feature in features.py that it has."""

    unigram: float = 0.0
    bigram: float = 0.0
    trigram: float = 0.0
    reorder: float = 0.0
    salience: float = 0.0


class Style(Record):
    """How a summarizer writes, learned from its examples. Lengths count punctuation too."""

    shortest: int
    usual: int
    longest: int
    word_bonus: float
    feature_weights: FeatureWeights = FeatureWeights()
    capitalized: bool = True  # a summary begins with a capital where its text does
    english: bool = True
    free_words: int | None = None  # later words of the vocabulary must be in the text
    extractive: bool = False  # all must
    recombined: int = 0  # hypotheses that end in so many equal words are one


class TierCalibration(Record):
    """For a text that this tier is the last to read."""

    weights: list[float]  # of the logits of each tier so far
    biases: list[float] | None = None  # of each label
    upper_slope: float | None = None  # scales the logits above zero, in a multi-label model
    strange_above: list[float]  # for each measure of distance from the training texts


class HandOver(Record):
    """When the student passes a text to the encoder."""

    margin_below: float
    distances_above: list[float]
    dev_share: float | None = None


class Calibration(Record):
    """How a classifier's logits become an answer. The defaults leave them as they are."""

    tiers: tuple[TierCalibration, ...] = (TierCalibration(weights=[1], strange_above=[]),)
    hand_over: HandOver | None = None
    threshold: float = 0.0  # the least confidence of an `ok`
    label_thresholds: list[float] | None = None  # only in a multi-label model
    precision: float | None = None  # that was asked for
    supported: bool | None = None  # whether the held-out rows showed that precision


class Probe(Record):
    """A fixed text, and the model's likeliest outputs for it where it was trained."""

    text: str
    chances: dict[int, float]


class TrainingData(Record):
    fingerprint: str
    train_rows: int
    dev_rows: int
    unsupported_rows: int | None = None
    label_separator: str | None = None


class TrainingRun(Record):
    seed: int
    steps: int
    epochs: float
    seconds: float
    device: str
    started_from: str | None = None
    terms: str | None = None  # a digest of the rows and every setting


class Manifest(Record):
    format_version: int = FORMAT_VERSION
    name: str
    version: str
    created: AwareDatetime
    config: ModelConfig
    encoder_shape: EncoderShape | None = None  # of a BERT
    labels: list[str] | None = None
    calibration: Calibration | None = None
    style: Style | None = None
    data: TrainingData
    run: TrainingRun
    scores: dict[str, float]
    probes: list[Probe] = Field(default_factory=list)
    checksums: dict[str, str]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not (self.labels if self.config.task == "classifier" else self.style):
            raise ValueError("a classifier needs labels, and a summarizer a style")
        if not all(map(is_plain_name, self.checksums)):
            raise ValueError("it names a file outside its folder")
        return self

    @property
    def tag(self) -> str:
        return f"{self.name}:{self.version}"

    def write(self, folder: Path) -> None:
        text = self.model_dump_json(indent=2, exclude_none=True)
        (folder / MANIFEST).write_text(text + "\n", encoding="utf-8")


def read_manifest(folder: Path) -> Manifest:
    try:
        return read_versioned(folder / MANIFEST, Manifest, FORMAT_VERSION)
    except FileNotFoundError:
        raise GistlineError(f"{folder} is not a gistline model: it has no {MANIFEST}.") from None


def is_plain_name(name: str) -> bool:
    """Whether it names a file right inside a folder, on any system."""
    return re.fullmatch(r"\w[\w.-]{0,99}", name, re.ASCII) is not None


def files_of(folder: Path, manifest: Manifest) -> list[Path]:
    return [folder / name for name in (MANIFEST, *manifest.checksums) if (folder / name).is_file()]


def files_to_answer(folder: Path, manifest: Manifest) -> list[Path]:
    return [file for file in files_of(folder, manifest) if file.name != WEIGHTS]


def checksum(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def verify(folder: Path, manifest: Manifest, weights: bool = False) -> None:
    """Checks every file that answering needs. With `weights`, also those, if it has them."""
    for name, expected in manifest.checksums.items():
        file = folder / name
        if name == WEIGHTS and not (weights and file.exists()):
            continue
        if not (file.is_file() and checksum(file) == expected):
            raise GistlineError(f"{manifest.tag} is damaged: {file} is missing or has changed.")
