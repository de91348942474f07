"""Answers a chunk of texts. The same code runs on this machine and in a Ray actor."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from gistline_models.classifier import Classifier
from gistline_models.model import chunks
from gistline_models.summarizer import Summarizer

Answers = dict[str, list[Any]]  # for each field, a JSON value for each text


def fields_of(model: Summarizer | Classifier, options: dict[str, Any]) -> dict[str, Any]:
    """With their types. What has no simple one is stored as the text of its JSON."""
    fields: dict[str, Any] = {"summary": str}
    if isinstance(model, Classifier):
        fields = {"label": str, "confidence": float, "scores": dict[str, float]}
        fields |= {"labels": list[str]} if model.multi_label else {}
    fields |= {"status": str, "truncated": bool}
    fields |= {"alternatives": str} if options.get("alternatives") else {}
    if options.get("explain"):
        by_sentence = isinstance(model, Classifier) and model.by_sentence
        fields |= {"explanation": str} | ({"sentences": str} if by_sentence else {})
    return fields | {"error": str}


def chunks_for(
    model: Summarizer | Classifier, texts: Iterable[str], options: dict[str, Any], turns: int
) -> Iterator[list[str]]:
    """Each takes one core about `turns` tenths of a second."""
    return chunks(texts, turns * model.characters_per_turn(**options))


def answer(model: Summarizer | Classifier, texts: list[str], options: dict[str, Any]) -> Answers:
    try:
        records = model.records(texts, **options)
    except Exception:
        records = [_alone(model, text, options) for text in texts]
        if len(texts) > 1 and all("error" in record for record in records):
            raise  # then the fault is not in a row
    return {field: [record.get(field) for record in records] for field in fields_of(model, options)}


def _alone(model: Summarizer | Classifier, text: str, options: dict[str, Any]) -> dict[str, Any]:
    try:
        return model.records([text], **options)[0]
    except MemoryError:
        raise
    except Exception as error:
        return {"status": "error", "error": f"the model failed with {type(error).__name__}"}


def with_faults(answers: Answers, faults: Sequence[str | None]) -> Answers:
    """The rows that have one get it in place of an answer."""

    def replacement(field: str, fault: str) -> str | None:
        return {"status": "error", "error": fault}.get(field)

    return {
        field: [
            replacement(field, f) if f else value for value, f in zip(values, faults, strict=True)
        ]
        for field, values in answers.items()
    }
