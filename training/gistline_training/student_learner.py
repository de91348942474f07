"""The Lightning module that distils a fine-tuned encoder into the student."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gistline_models.batching import usable_cores
from gistline_models.cascade import chances_from
from gistline_models.config import StudentConfig, TrainingConfig
from gistline_models.networks.classifier import Student
from gistline_models.passages import Floats, Passages
from gistline_models.tiers import STUDENT, Tier
from gistline_training.label_learner import LabelLearner
from gistline_training.labelled import Labelled
from gistline_training.transfer import Lessons

VECTOR_DIM = 96
# The teacher reads at most this many pieces one by one: a multilingual table has 250,000.
MOST_READ_ALONE = 2**15
HASHED_RATE_FACTOR = 4
BATCH_SIZE, MIN_STEPS = 128, 100


def temperature(multi_label: bool) -> float:
    """Softening shows the ranks of the wrong labels. With many right, it would only blur them."""
    return 1.0 if multi_label else 2.0


def piece_vectors(teacher: Tier, table: Tensor, data: Labelled) -> Tensor:
    """Each piece's embedding beside the teacher's reading of it alone, cut down by PCA.

    So the student knows what the teacher makes of words that no training row has.
    """
    counts = np.bincount(data.passages.pieces, minlength=len(table))
    read = np.argsort(-counts, kind="stable")[:MOST_READ_ALONE]
    ones = np.ones_like(read)
    alone = Passages(read, np.arange(len(read)), ones, ones == 0)
    states = torch.from_numpy(teacher.embed(alone, usable_cores()).states[:, -1])
    states = (states - states.mean(dim=0)) / (states - states.mean(dim=0)).std()
    embeddings = functional.layer_norm(table, table.shape[1:])
    embeddings -= embeddings[read].mean(dim=0)
    known = embeddings[read]
    both = torch.cat([known, states], dim=1)
    reduced = both @ torch.linalg.eigh(both.T @ both).eigenvectors[:, -VECTOR_DIM:]
    # The other pieces get what their embeddings predict.
    ridge = known.T @ known + torch.eye(known.shape[1])
    vectors = embeddings @ torch.linalg.solve(ridge, known.T @ reduced)
    vectors[read] = reduced
    return vectors / reduced.std()


class StudentLearner(LabelLearner):
    """Learns the rows' own labels, and the teacher's chances on variations of the rows.

    The first keeps its mistakes apart from the teacher's, so that the two gain from each other.
    """

    kind, checkpoint_name = STUDENT, "student"

    def __init__(
        self, config: StudentConfig, vectors: Tensor, data: Labelled, lessons: Lessons
    ) -> None:
        training = TrainingConfig(
            epochs=config.epochs,
            min_steps=MIN_STEPS,
            batch_size=BATCH_SIZE,
            encoder_rate=config.rate,
            head_rate=config.rate,
            weight_decay=0.01,
        )
        super().__init__(training, data, Passages.of(data.passages.rows() + lessons.passages))
        self.network = Student(vectors, len(data.labels), config)
        softened = lessons.logits / temperature(data.multi_label)
        if data.multi_label:
            # Most labels are absent from most rows, which would take many steps to learn.
            self.network.output.bias.data = torch.from_numpy(softened.mean(axis=0))
        else:
            softened += self.offsets.numpy()  # as the loss adds them to the student's logits
        self._taught = chances_from(softened, data.multi_label)

    def peak_rate(self, name: str) -> float:
        # A hashed row is seldom in a batch, and starts from nothing.
        return self.recipe.head_rate * (HASHED_RATE_FACTOR if name == "hashed.weight" else 1)

    def targets(self, rows: list[int]) -> Floats:
        places = np.array(rows) - len(self.data.passages)
        targets = self._taught[places.clip(min=0)]
        targets[places < 0] = self.data.truth(np.array(rows)[places < 0].tolist())
        return targets
