"""The summarizer's peer: t5-small, fine-tuned against the clock and run in CTranslate2."""

import random
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import ctranslate2
import torch
from tokenizers import Tokenizer
from torch import Tensor
from transformers import AutoTokenizer, BatchEncoding, T5ForConditionalGeneration

from gistline_models.batching import usable_cores
from gistline_models.memory import keep_freed_memory
from gistline_training.hardware import has_native_bf16

CHECKPOINT = "google-t5/t5-small"
PROMPT = "summarize: "
# Gigaword spells its removed-word marker <unk> in training and UNK in test.
MARKER = "UNK"


class Recipe(NamedTuple):
    minutes: int
    rate: float
    batch: int
    dropout: float


def respell_markers(text: str) -> str:
    """T5 reads <unk> as a control token, which it could never copy."""
    return text.replace("<unk>", MARKER)


def without_generated_markers(summary: str, source: str) -> str:
    if MARKER in source.split():
        return summary
    return " ".join(word for word in summary.split() if word != MARKER)


def endless_batches(pairs: Sequence[tuple[str, str]], size: int) -> Iterator[list[tuple[str, str]]]:
    """Batches of similar length, so that no time goes to padding."""
    rng = random.Random(0)
    while True:
        ordered = sorted(pairs, key=lambda pair: len(pair[0]) + rng.uniform(0, 20))
        batches = [ordered[i : i + size] for i in range(0, len(ordered), size)]
        rng.shuffle(batches)
        yield from batches


def _loss(model: T5ForConditionalGeneration, inputs: BatchEncoding, labels: Tensor) -> Tensor:
    """The stock loss, without the costly output layer at padded positions."""
    states = model.decoder(
        input_ids=model.prepare_decoder_input_ids_from_labels(labels),
        encoder_hidden_states=model.encoder(**inputs).last_hidden_state,
        encoder_attention_mask=inputs.attention_mask,
        use_cache=False,
    ).last_hidden_state
    real = labels != model.config.pad_token_id
    logits = model.lm_head(states[real] * model.config.d_model**-0.5)
    return torch.nn.functional.cross_entropy(logits, labels[real])


def train(pairs: Sequence[tuple[str, str]], recipe: Recipe, folder: Path) -> None:
    """All of its minutes go to training steps: loading and conversion are free."""
    torch.manual_seed(0)
    keep_freed_memory()
    tokenizer = AutoTokenizer.from_pretrained(CHECKPOINT)
    model = T5ForConditionalGeneration.from_pretrained(CHECKPOINT, dropout_rate=recipe.dropout)
    model.train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=recipe.rate, fused=True)
    native_bf16 = has_native_bf16(gpu=False)
    respelled = [(respell_markers(text), respell_markers(summary)) for text, summary in pairs]
    batches = endless_batches(
        [(PROMPT + text, without_generated_markers(summary, text)) for text, summary in respelled],
        recipe.batch,
    )
    start, seen = time.monotonic(), 0
    while (progress := (time.monotonic() - start) / (recipe.minutes * 60)) < 1:
        texts, summaries = zip(*next(batches), strict=True)
        inputs = tokenizer(list(texts), padding=True, return_tensors="pt")
        labels = tokenizer(list(summaries), padding=True, return_tensors="pt").input_ids
        optimizer.param_groups[0]["lr"] = recipe.rate * min(progress / 0.05, (1 - progress) / 0.95)
        with torch.autocast("cpu", enabled=native_bf16):
            loss = _loss(model, inputs, labels)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        seen += len(texts)

    print(f"t5-small made {seen / len(pairs):.2f} passes")

    unfinished = folder.with_name(folder.name + "-unfinished")
    model.save_pretrained(unfinished / "transformers")
    tokenizer.save_pretrained(unfinished / "transformers")
    converter = ctranslate2.converters.TransformersConverter(str(unfinished / "transformers"))
    converter.convert(str(unfinished / "int8"), quantization="int8", force=True)
    unfinished.rename(folder)


@dataclass(frozen=True)
class Settings:
    beam: int = 4
    length_penalty: float = 1.0
    min_pieces: int = 1
    batch: int = 32
    workers: int = usable_cores()
    threads: int = 1


class T5Summarizer:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self.settings = settings
        self.tokenizer = Tokenizer.from_file(str(folder / "transformers" / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.translator = ctranslate2.Translator(
            str(folder / "int8"),
            compute_type="int8",
            inter_threads=settings.workers,
            intra_threads=settings.threads,
        )

    def summarize(self, texts: Sequence[str]) -> list[str]:
        sources = [respell_markers(text) for text in texts]
        encodings = self.tokenizer.encode_batch([PROMPT + source for source in sources])
        results = self.translator.translate_batch(
            [encoding.tokens for encoding in encodings],
            max_batch_size=self.settings.batch,
            beam_size=self.settings.beam,
            length_penalty=self.settings.length_penalty,
            min_decoding_length=self.settings.min_pieces,
            max_decoding_length=40,
            disable_unk=True,
        )
        summaries = [self.tokenizer.decoder.decode(result.hypotheses[0]) for result in results]
        return list(map(without_generated_markers, summaries, sources))
