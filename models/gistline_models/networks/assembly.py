"""Builds the from-scratch network that a config describes."""

from gistline_models import parts
from gistline_models.config import ClassifierConfig, SummarizerConfig
from gistline_models.networks.classifier import Pooling, SentenceClassifier, WordClassifier
from gistline_models.networks.contexts import context_encoder
from gistline_models.networks.feed_forward import FeedForward
from gistline_models.networks.generator import Generator
from gistline_models.networks.recurrent import Attending, Unattending
from gistline_models.networks.sequences import HierarchicalEncoder, sequence_encoder
from gistline_models.networks.tagger import Tagger


def summarizer_from(config: SummarizerConfig, pieces: int, vocabulary: int) -> Generator | Tagger:
    encoder, decoder = config.encoder, config.decoder
    if decoder.kind == "feed-forward":
        assert isinstance(encoder, parts.ContextEncoder)
        reader = context_encoder(encoder, pieces, decoder, vocabulary)
        return FeedForward(decoder, reader, vocabulary)
    assert isinstance(encoder, parts.SequenceEncoder)
    if decoder.kind == "recurrent":
        kind = Unattending if decoder.attention.kind == "none" else Attending
        return kind(decoder, sequence_encoder(encoder, pieces), vocabulary)
    return Tagger(sequence_encoder(encoder, pieces), encoder.dropout)


def classifier_from(config: ClassifierConfig, pieces: int, labels: int) -> Pooling:
    assert config.encoder.kind != "bert"
    dropout = config.encoder.dropout
    if config.encoder.kind == "hierarchical":
        return SentenceClassifier(HierarchicalEncoder(config.encoder, pieces), labels, dropout)
    encoder = sequence_encoder(config.encoder, pieces)
    return WordClassifier(encoder, labels, dropout, last=config.pooling == "last")
