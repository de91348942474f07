"""MiniLM fine-tuned with transformers, and run in ONNX Runtime with its stock int8."""

import copy
import random
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnxruntime
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

from gistline_models.batching import usable_cores
from gistline_models.memory import keep_freed_memory
from gistline_training.examples import Example
from gistline_training.hardware import has_native_bf16

WINDOW, BATCH = 256, 32
# Long texts get fewer passes: accuracy on news topics levels off after two.
EPOCHS, EPOCHS_IF_LONG, LONG_PIECES = 4, 3, 40
ENCODER_RATE, HEAD_RATE = 1e-4, 3e-3


class MeanPooled(nn.Module):
    """Pools as the encoder was pretrained to, which transformers' own head does not."""

    def __init__(self, encoder: str, labels: int) -> None:
        super().__init__()
        self.bert = AutoModel.from_pretrained(encoder, add_pooling_layer=False)
        self.head = nn.Sequential(nn.Dropout(0.1), nn.Linear(self.bert.config.hidden_size, labels))

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        states = self.bert(input_ids, attention_mask).last_hidden_state
        weights = attention_mask[..., None].to(states.dtype)
        return self.head((states * weights).sum(1) / weights.sum(1))


def train(
    folder: Path, encoder: str, labels: list[str], rows: list[Example], dev: list[Example]
) -> None:
    torch.manual_seed(0)
    keep_freed_memory()
    tokenizer = AutoTokenizer.from_pretrained(encoder)
    tokenizer.save_pretrained(folder)
    model = MeanPooled(encoder, len(labels))
    # The multilingual table is four fifths of the weights, and updating it would take most time.
    table = model.bert.embeddings.word_embeddings
    table.requires_grad_(table.num_embeddings < 100_000)
    rng = random.Random(0)

    def batches(examples: list[Example]) -> list[tuple[dict[str, Tensor], Tensor]]:
        texts = [example.text for example in examples]
        ids = tokenizer(texts, truncation=True, max_length=WINDOW)["input_ids"]
        order = sorted(range(len(ids)), key=lambda row: len(ids[row]) + 6 * rng.random())
        size = BATCH if np.mean(list(map(len, ids))) < WINDOW / 2 else BATCH // 2
        groups = [order[start : start + size] for start in range(0, len(order), size)]
        rng.shuffle(groups)
        return [
            (
                tokenizer.pad({"input_ids": [ids[row] for row in group]}, return_tensors="pt"),
                torch.tensor([labels.index(examples[row].target) for row in group]),
            )
            for group in groups
        ]

    first, dev_batches = batches(rows), batches(dev)
    pieces = sum(inputs["attention_mask"].sum() for inputs, _ in first) / len(rows)
    epochs = EPOCHS if pieces < LONG_PIECES else EPOCHS_IF_LONG
    optimizer = torch.optim.AdamW(
        [
            {"params": model.bert.parameters(), "lr": ENCODER_RATE},
            {"params": model.head.parameters(), "lr": HEAD_RATE},
        ],
        fused=True,
    )
    steps = epochs * len(first)
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 15, steps)
    precision = torch.autocast("cpu", enabled=has_native_bf16(gpu=False))
    best_right, best_weights = -1, {}
    for epoch in range(epochs):
        model.train()
        for inputs, targets in batches(rows) if epoch else first:
            with precision:
                loss = nn.functional.cross_entropy(model(**inputs), targets)
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        model.eval()
        with torch.no_grad(), precision:
            right = sum(int((model(**x).argmax(1) == y).sum()) for x, y in dev_batches)
        print(f"{folder.name}, epoch {epoch + 1}: dev {100 * right / len(dev):.2f}", flush=True)
        if right >= best_right:
            best_right, best_weights = right, copy.deepcopy(model.state_dict())
    model.load_state_dict(best_weights)
    torch.save(best_weights, folder / "weights.pt")
    export(model, folder)


def export(model: MeanPooled, folder: Path) -> None:
    model.eval().bert.set_attn_implementation("eager")
    names = ["input_ids", "attention_mask"]
    sample = torch.ones(2, 8, dtype=torch.int64), torch.tril(torch.ones(2, 8), 5).long()
    config = model.bert.config
    with TemporaryDirectory() as scratch:
        plain, fused = f"{scratch}/plain.onnx", f"{scratch}/fused.onnx"
        axes = {name: {0: "text", 1: "piece"} for name in names}
        torch.onnx.export(model, sample, plain, input_names=names, dynamic_axes=axes, dynamo=False)
        sizes = config.num_attention_heads, config.hidden_size
        optimize_model(plain, "bert", *sizes).save_model_to_file(fused)
        quantize_dynamic(
            fused,
            folder / "int8.onnx",
            per_channel=True,
            weight_type=QuantType.QInt8,
            extra_options={"DefaultTensorType": 1},
        )


class Runner:
    """Sorts by length, and runs one-thread calls side by side, as gistline does."""

    def __init__(
        self, folder: Path, labels: list[str], pieces_per_call: int = 384, arena: bool = False
    ) -> None:
        self.folder, self.labels, self.pieces_per_call = folder, labels, pieces_per_call
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(WINDOW)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = arena
        self.session = onnxruntime.InferenceSession(folder / "int8.onnx", options)

    def __call__(self, texts: Sequence[str]) -> list[str]:
        ids = [encoding.ids for encoding in self.tokenizer.encode_batch_fast(list(texts))]
        groups: list[list[int]] = [[]]
        for row in sorted(range(len(ids)), key=lambda row: len(ids[row])):
            if groups[-1] and (len(groups[-1]) + 1) * len(ids[row]) > self.pieces_per_call:
                groups.append([])
            groups[-1].append(row)

        def run(group: list[int]) -> list[tuple[int, int]]:
            lengths = np.array([len(ids[row]) for row in group])
            mask = np.arange(lengths.max()) < lengths[:, None]
            padded = np.zeros(mask.shape, dtype=np.int64)
            padded[mask] = np.concatenate([ids[row] for row in group])
            inputs = {"input_ids": padded, "attention_mask": mask.astype(np.int64)}
            [logits] = self.session.run(None, inputs)
            return list(zip(group, logits.argmax(1).tolist(), strict=True))

        if len(groups) == 1:
            answered = [run(groups[0])]
        else:
            with ThreadPoolExecutor(usable_cores()) as pool:
                answered = list(pool.map(run, groups))
        return [self.labels[label] for _, label in sorted(p for pairs in answered for p in pairs)]


load = Runner
