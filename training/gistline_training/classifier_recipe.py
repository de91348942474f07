"""Trains a classifier: fine-tune the encoder, distil the student, calibrate."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace

from torch import Tensor

from gistline_models.cascade import Cascade
from gistline_models.classifier import Classifier
from gistline_models.config import ClassifierConfig, StudentConfig
from gistline_models.errors import GistlineError
from gistline_models.manifest import PROTOTYPES
from gistline_models.pieces import PieceReader
from gistline_models.tiers import ENCODER, Tier, kinds_in
from gistline_training.calibration import ENOUGH_ROWS, calibrate
from gistline_training.classifier_learner import ClassifierLearner, ScratchClassifierLearner
from gistline_training.clustering import learn_prototypes
from gistline_training.examples import Case, LabelGoal, thinned
from gistline_training.job import Job, Trained
from gistline_training.label_learner import LabelLearner
from gistline_training.labelled import Labelled, label_names
from gistline_training.origins import BertOrigin, Origin
from gistline_training.strangeness import learn_familiarity
from gistline_training.student_learner import StudentLearner, piece_vectors
from gistline_training.team import Team
from gistline_training.transfer import teach

CALIBRATION_CHARACTERS = 2_000_000
# Of a time budget: the student's share and its bounds, and the share of that which goes to lessons.
STUDENT_SHARE, STUDENT_SECONDS, LESSONS_SHARE = 0.25, (15, 60), 0.4
LEAST_STUDENT_SECONDS = 9
PROTOTYPE_PIECES, PROTOTYPE_SHARE, EMBEDDED_PIECES_PER_SECOND = 400_000, 0.05, 20_000


def train_classifier(
    job: Job,
    config: ClassifierConfig,
    origin: Origin,
    cases: Sequence[Case],
    dev: Sequence[Case],
    goal: LabelGoal,
) -> Trained:
    labels = sorted({label for case in cases for label in case.references})
    reader = PieceReader(origin.tokenizer_file, config.encoder.reach)
    rows = [*cases, *label_names(labels)] if isinstance(origin, BertOrigin) else cases
    data = Labelled(rows, labels, goal.multi_label, reader, config.encoder.window)
    if len(data.passages) < 2:
        raise GistlineError("The encoder's tokenizer finds no words in these texts.")
    if cut := int(data.passages.truncated.sum()):
        job.report(f"Texts too long for the model, read only in part: {cut:,}")

    student_seconds = 0.0
    if job.deadline and config.student:
        least, most = STUDENT_SECONDS
        student_seconds = min(max(STUDENT_SHARE * (job.deadline - time.monotonic()), least), most)
    learner: LabelLearner
    if isinstance(origin, BertOrigin):
        learner = ClassifierLearner(config, origin, data)
    else:
        learner = ScratchClassifierLearner(config, origin, data)
    enough = len(dev) >= ENOUGH_ROWS
    # On a small file, prototypes gain nothing and can outvote a right answer.
    sample = _prototype_pieces(job, config, data) if enough else 0
    seconds_after = student_seconds + sample / EMBEDDED_PIECES_PER_SECOND
    fitted = job.fit(learner, dev if enough else [], len(dev), seconds_after)
    tiers = [_as_tier(job, learner)]
    table = learner.network.get_parameter("encoder.pieces.weight").data
    prototypes = learn_prototypes(tiers[0], data, sample) if sample else None
    if config.student:
        tiers.insert(0, _distil(job, config.student, tiers[0], table, data))
    if prototypes:
        prototypes.write(job.folder / PROTOTYPES)
        tiers[-1] = replace(tiers[-1], prototypes=prototypes)
    if len(kinds_in(config)) < len(tiers):
        (job.folder / tiers.pop().kind.graph_file).unlink()
    else:
        job.keep_weights(learner)

    unseen_distances = []
    for place, tier in enumerate(tiers):
        familiarity, distances = learn_familiarity(tier, data, len(table), wording=place == 0)
        familiarity.write(job.folder / tier.kind.familiarity_file)
        tiers[place] = replace(tier, familiarity=familiarity)
        unseen_distances.append(distances)
    # Copies of a row are no further evidence.
    distinct = list({(text, *names): Case(text, names) for text, names in dev}.values())
    held_out = data.other(thinned(distinct, CALIBRATION_CHARACTERS))
    calibration = calibrate(tiers, held_out, unseen_distances, goal.precision, job.report)
    model = Classifier("training", reader, labels, Cascade(tiers, calibration))
    return Trained(model, fitted, {"labels": labels, "calibration": calibration})


def _prototype_pieces(job: Job, config: ClassifierConfig, data: Labelled) -> int:
    """How much of the training text to cluster: none where no prototypes are stored."""
    if data.multi_label or kinds_in(config)[-1] != ENCODER:
        return 0
    seconds = PROTOTYPE_SHARE * 60 * (job.terms.minutes or math.inf)
    return int(
        min(seconds * EMBEDDED_PIECES_PER_SECOND, PROTOTYPE_PIECES, data.passages.lengths.sum())
    )


def _distil(job: Job, config: StudentConfig, teacher: Tier, table: Tensor, data: Labelled) -> Tier:
    job.report("Distilling the student")
    now = time.monotonic()
    deadline = now + LESSONS_SHARE * (job.deadline - now) if job.deadline else math.inf
    vectors = piece_vectors(teacher, table, data)
    lessons = teach(teacher, data, config.transfer_pieces, deadline, job.terms.seed)
    learner = StudentLearner(config, vectors, data, lessons)
    if job.deadline:
        # A late start must not leave it untrained.
        job = replace(job, deadline=max(job.deadline, time.monotonic() + LEAST_STUDENT_SECONDS))
    replace(job, team=Team()).fit(learner, [], rows_after=0)  # too small to share out
    return _as_tier(job, learner)


def _as_tier(job: Job, learner: LabelLearner) -> Tier:
    [graph] = job.export(learner).values()
    return Tier(learner.kind, graph, learner.windows)
