"""What a from-scratch run starts from: nothing, word vectors, an autoencoder or a model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from gistline_models.errors import GistlineError
from gistline_models.loading import read_entries
from gistline_models.manifest import TOKENIZER, WEIGHTS, read_manifest
from gistline_models.networks.sequences import WORD_SPREAD
from gistline_models.parts import HierarchicalEncoder, ScratchEncoder
from gistline_training.encoder_folders import read_encoder
from gistline_training.language import is_english
from gistline_training.learner import Report
from gistline_training.origins import Origin
from gistline_training.restore import stored_weights
from gistline_training.vector_files import read_vectors
from gistline_training.word_tokenizer import MARKERS, common_words, count_texts, write_tokenizer


def scratch_origin(
    config: ScratchEncoder, texts: Sequence[str], parent: Path | None, file: Path, report: Report
) -> Origin:
    """A new tokenizer is written to `file`."""
    english = is_english(texts)
    if parent:
        return _from_model(parent, english, report)
    if isinstance(config, HierarchicalEncoder) and config.pretrained:
        folder = Path(config.pretrained).expanduser()
        sizes, weights = read_encoder(folder)
        return Origin(
            settled=sizes, tokenizer_file=folder / TOKENIZER, english=english, weights=weights
        )
    counts = count_texts(texts, config.reach)
    words = common_words(counts, config.vocabulary)
    if not config.embeddings:
        write_tokenizer(words, file)
        return Origin(settled={}, tokenizer_file=file, english=english)

    vectors = read_vectors(Path(config.embeddings).expanduser(), counts, config.vocabulary)
    found = [word for word in counts if word in vectors]
    report(f"{config.embeddings} has {len(found):,} of the texts' {len(counts):,} words")
    words = list(dict.fromkeys([*words, *found, *vectors]))[: config.vocabulary]
    given = torch.from_numpy(np.stack(list(vectors.values())))
    table = torch.randn(write_tokenizer(words, file), given.shape[1])
    mean = given.mean(dim=0)
    spread = (given - mean).square().mean().sqrt() + 1e-9
    for piece, word in enumerate(words, start=len(MARKERS)):
        if word in vectors:
            table[piece] = (torch.from_numpy(vectors[word]) - mean) / spread
    return Origin(
        settled={"word_dim": table.shape[1]},
        tokenizer_file=file,
        english=english,
        weights={"encoder.pieces.weight": table * WORD_SPREAD},
    )


def _from_model(folder: Path, english: bool, report: Report) -> Origin:
    manifest = read_manifest(folder)
    if not (folder / WEIGHTS).is_file():
        raise GistlineError(f"This copy of {manifest.tag} has no {WEIGHTS} to go on from.")
    report(f"Starting from {manifest.tag}")
    return Origin(
        settled={},
        tokenizer_file=folder / TOKENIZER,
        english=english,
        model=manifest.tag,
        weights=stored_weights(folder, manifest),
        outputs=manifest.labels or read_entries(folder),
        keeps_outputs=True,
    )
