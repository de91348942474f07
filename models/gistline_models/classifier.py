"""Answers texts with labels."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from gistline_models.batching import side_by_side
from gistline_models.cascade import Cascade, Verdict, chances_from
from gistline_models.model import Model, chunks
from gistline_models.occlusion import RUNS, driving_spans
from gistline_models.passages import Flags, Floats
from gistline_models.pieces import PieceReader
from gistline_models.results import DEFAULT_TOP_K, Classification, LabelOptions, checked
from gistline_models.sentence_weights import weigh_sentences
from gistline_models.tiers import STUDENT

SCORE_DECIMALS = 6
_RESULTS = TypeAdapter(list[Classification])


def passing(chances: Floats, thresholds: Iterable[float]) -> Flags:
    """The labels over their thresholds. Where there are any, the top label passes with them."""
    passes = chances >= np.fromiter(thresholds, float)
    passes[np.arange(len(chances)), chances.argmax(axis=1)] = passes.any(axis=1)
    return passes


class Classifier(Model):
    def __init__(
        self,
        name: str,
        reader: PieceReader,
        labels: list[str],
        cascade: Cascade,
        threads: int | None = None,
    ) -> None:
        super().__init__(name, reader, threads)
        self.labels = labels
        self.cascade = cascade
        self.multi_label = cascade.calibration.label_thresholds is not None
        self.by_sentence = cascade.tiers[0].kind.by_sentence
        self._names = np.array(labels, dtype=object)

    def classify(
        self, texts: Iterable[str], *, top_k: int = DEFAULT_TOP_K, explain: bool = False
    ) -> list[Classification]:
        """One result for each text, in order."""
        options = checked(LabelOptions, top_k=top_k, explain=explain)
        answered = (self._answer(chunk, options) for chunk in chunks(texts))
        return [result for fields in answered for result in _RESULTS.validate_python(fields)]

    def records(self, texts: Iterable[str], **options: Any) -> list[dict[str, Any]]:
        """Spares the result objects, which cost a light model a fifth of its time."""
        wanted = checked(LabelOptions, **options)
        return [fields for chunk in chunks(texts) for fields in self._answer(chunk, wanted)]

    def answer(self, texts: Iterable[str], **options: Any) -> list[Classification]:
        return self.classify(texts, **options)

    @property
    def is_light(self) -> bool:
        return self.cascade.tiers[-1].kind is STUDENT

    def characters_per_turn(self, **options: Any) -> int:
        plain = 100_000 if self.is_light else 16_000
        return plain // RUNS if options.get("explain") else plain

    def chances(self, text: str) -> Floats:
        passages = self.reader.read([text])
        logits = [tier.consult(passages, 1).logits for tier in self.cascade.tiers]
        return chances_from(np.concatenate(logits), multi_label=False).ravel()

    def _answer(self, texts: list[str], options: LabelOptions) -> list[dict[str, Any]]:
        passages = self.reader.read(texts)
        rows = np.flatnonzero(passages.lengths)
        found = []
        if len(rows):
            verdict = self.cascade.judge(passages.take(rows), self.threads)
            found = self._fields(verdict, options.top_k)
            if options.explain:
                cases = list(zip(found, (texts[row] for row in rows), verdict.depths, strict=True))
                explain = partial(self._explain, threads=max(self.threads // len(cases), 1))
                side_by_side(lambda case: explain(*case), cases, self.threads)
        blank: dict[str, Any] = {"label": None, "confidence": None, "scores": {}, "status": "empty"}
        blank |= {"labels": []} if self.multi_label else {}
        blank |= {"explanation": []} if options.explain else {}
        blank |= {"sentences": []} if options.explain and self.by_sentence else {}
        answered = iter(found)
        results = [next(answered) if n else blank.copy() for n in passages.lengths.tolist()]
        for fields, truncated in zip(results, passages.truncated.tolist(), strict=True):
            fields["truncated"] = truncated
        return results

    def _explain(self, fields: dict[str, Any], text: str, depth: int, threads: int) -> None:
        label = self.labels.index(fields["label"])
        spans = driving_spans(text, self.reader, self.cascade, label, depth, threads)
        fields["explanation"] = [span.model_dump(mode="json") for span in spans]
        if self.by_sentence:
            weighed = weigh_sentences(text, self.reader, self.cascade.tiers[0])
            fields["sentences"] = [one.model_dump(mode="json") for one in weighed]

    def _fields(self, verdict: Verdict, top_k: int) -> list[dict[str, Any]]:
        calibration = self.cascade.calibration
        chances = chances_from(verdict.logits, self.multi_label)
        ranks = np.argsort(-verdict.logits, axis=1)
        tops = np.take_along_axis(chances, ranks[:, :top_k], 1).astype(float).round(SCORE_DECIMALS)
        sure = ~verdict.strange & (tops[:, 0] >= calibration.threshold)
        if calibration.label_thresholds:
            passes = passing(chances, calibration.label_thresholds) & sure[:, None]
            sure = np.logical_or.reduce(passes, axis=1)
        found = [
            {
                "label": names[0],
                "confidence": scores[0],
                "scores": dict(zip(names, scores)),  # noqa: B905  (`strict` doubles its cost)
                "status": "ok" if ok else "unsure",
            }
            for names, scores, ok in zip(
                self._names[ranks[:, :top_k]].tolist(), tops.tolist(), sure.tolist(), strict=True
            )
        ]
        if calibration.label_thresholds:
            for fields, rank, passed in zip(found, ranks, passes, strict=True):
                fields["labels"] = self._names[rank[passed[rank]]].tolist()
        return found
