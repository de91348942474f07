"""The default summarizer: a deep encoder that runs once, and one GRU layer that runs each step.

It keeps the shape of ABS (Rush, Chopra and Weston 2015) and adds whole-word copying: one softmax
covers a small vocabulary and the source's positions, and a word gets the sum of its chances.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from gistline_models.networks.cells import gru_update
from gistline_models.networks.encoder import MASKED, Dropout, Encoder, Tensors, padding_of
from gistline_models.vocabulary import END, UNKNOWN

CUES = 7
MOST_ROOM = 40
CHARACTERS_PER_ROOM = 4


def shifted(weights: Tensor, places: int = 1) -> Tensor:
    return functional.pad(weights[..., :-places], (places, 0))


def _sharing(first_pieces: Tensor) -> Tensor:
    """Tells apart Chinese characters of one piece: 0 alone, 1 last, 2 first, 3 in the middle."""
    same = (first_pieces[:, 1:] == first_pieces[:, :-1]).long()
    return functional.pad(same, (1, 0)) + 2 * functional.pad(same, (0, 1))


class Pointer(nn.Module):
    """Scores source words by content, and by cues whose weights the query chooses."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.dim = dim
        self.project = nn.Linear(dim, dim + CUES)

    def forward(self, query: Tensor, cues: Tensor, memory: Tensors) -> Tensor:
        """[text, beam, dim] and [text, beam, CUES, source] to [text, beam, source]."""
        content, weights = self.project(query).split([self.dim, CUES], dim=2)
        scores = (content @ memory["states"].mT).float() * self.dim**-0.5
        return scores + (weights[:, :, None] @ cues)[:, :, 0] + memory["padding"]


class PointerSummarizer(nn.Module):
    def __init__(self, encoder: Encoder, vocabulary: int, dropout: float) -> None:
        super().__init__()
        dim = encoder.dim
        self.encoder = encoder
        self.vocabulary = vocabulary
        self.dropout = Dropout(dropout)
        self.sharing = nn.Embedding(4, dim, padding_idx=0)
        nn.init.normal_(self.sharing.weight[1:], std=0.1)
        self.keep = nn.Linear(dim, 1)
        self.start = nn.Linear(dim, dim)
        self.words = nn.Embedding(vocabulary, dim)
        self.word_bias = nn.Parameter(torch.zeros(vocabulary))
        self.room = nn.Embedding(2 * (MOST_ROOM + 1), dim)
        nn.init.normal_(self.room.weight, std=0.1)
        self.likeness = nn.Parameter(torch.tensor(10.0))
        self.stay = nn.Linear(dim, 1)
        self.input_gates = nn.Linear(2 * dim, 3 * dim)
        self.hidden_gates = nn.Linear(dim, 3 * dim)
        self.glance = Pointer(dim)
        self.combine = nn.Linear(2 * dim, dim)
        self.point = Pointer(dim)
        self.generate = nn.Linear(2 * dim, dim)

    def encode(
        self, pieces: Tensor, piece_mask: Tensor, first_pieces: Tensor, word_ids: Tensor
    ) -> tuple[Tensors, Tensors]:
        """What every step reads, and the state before the first word."""
        piece_states = self.encoder(pieces, piece_mask)
        rows = torch.arange(pieces.shape[0], device=pieces.device)[:, None]
        states = self.dropout(piece_states[rows, first_pieces])  # [text, source, dim]
        states = states + self.sharing(_sharing(first_pieces))
        looks = self.encoder.pieces(pieces.gather(1, first_pieces))
        hidden = self.start(piece_states[:, :1]).tanh()[:, 0]
        memory = {
            # Cast once here. Mixed precision would otherwise keep a copy for every step.
            "states": states.to(hidden.dtype),
            "looks": functional.layer_norm(looks, [self.encoder.dim]).to(hidden.dtype),
            "keep": self.keep(states).mT.float(),  # [text, 1, source]
            "padding": padding_of(word_ids != UNKNOWN),
            "word_ids": word_ids[:, None],
        }
        nothing = torch.zeros_like(word_ids, dtype=torch.float32)
        state = {
            "hidden": hidden,
            "focus": nothing + MASKED,  # log-weights of the last pointing
            "cursor": functional.pad(nothing[:, 1:], (1, 0), value=1.0),  # after the last copy
            "covered": nothing,
        }
        return memory, state

    def advance(
        self, memory: Tensors, state: Tensors, previous: Tensor, room: Tensor
    ) -> tuple[Tensor, Tensor, Tensors]:
        """Reads `previous` [text, beam]. Gives the output layer's two inputs and the next state."""
        dim = self.encoder.dim
        word = self.words(torch.where(previous < self.vocabulary, previous, UNKNOWN))

        # Which source word did it stand for? "signs" can stand for "signed", and "to" for none.
        likeness = (word @ memory["looks"].mT).float() / dim
        likeness = torch.where(memory["word_ids"] == previous[:, :, None], 1.0, likeness)
        origins = state["focus"] + self.likeness * (likeness - 1)
        origins = torch.cat([origins, self.stay(word + state["hidden"]).float() - 5], 2).softmax(-1)
        origin, stay = origins[:, :, :-1], origins[:, :, -1:]
        cursor = shifted(origin) + stay * state["cursor"]
        covered = state["covered"] + origin

        told = self._embed_room(room)
        # The constant factors here and below bring the inputs to similar sizes.
        read = torch.cat([self.dropout(word) * 0.5 + told, origin @ memory["states"]], dim=2)
        hidden = state["hidden"]
        hidden = gru_update(self.input_gates(read), self.hidden_gates(hidden), hidden)

        ahead = cursor.cumsum(2)
        distance = (ahead.cumsum(2) + 1).log()
        keep = memory["keep"].expand_as(cursor) * 0.3
        cues = [cursor, shifted(cursor), shifted(cursor, 2), ahead, distance * 0.5, covered, keep]
        stacked = torch.stack(cues, dim=2) * 3

        query = self.dropout(hidden)
        glance = self.glance(query, stacked, memory).softmax(-1)
        output = self.combine(torch.cat([query, glance @ memory["states"]], dim=2)) + told
        output = self.dropout(output.tanh())
        copy_scores = self.point(output, stacked, memory)
        focus = copy_scores.log_softmax(-1)
        features = torch.cat([output, focus.exp() @ memory["looks"]], dim=2)
        state = {"hidden": hidden, "focus": focus, "cursor": cursor, "covered": covered}
        return features, copy_scores, state

    def probabilities(self, memory: Tensors, features: Tensor, copy_scores: Tensor) -> Tensor:
        """[text, beam, vocabulary + source], by word id."""
        dim = self.encoder.dim
        # The second term favours words that look like the source word pointed at.
        query = self.generate(features) * dim**-0.5 + features[:, :, dim:] * (8 / dim)
        word_scores = functional.linear(query, self.words.weight, self.word_bias).float()
        chances = torch.cat([word_scores, copy_scores], dim=2).softmax(-1)
        generated, copied = chances[:, :, : self.vocabulary], chances[:, :, self.vocabulary :]
        by_id = torch.cat([generated, torch.zeros_like(copied)], dim=2)
        return by_id.scatter_add(2, memory["word_ids"].expand_as(copied), copied)

    def step(
        self, memory: Tensors, state: Tensors, previous: Tensor, room: Tensor
    ) -> tuple[Tensor, Tensors]:
        features, copy_scores, state = self.advance(memory, state, previous, room)
        return self.probabilities(memory, features, copy_scores), state

    def follow(self, memory: Tensors, state: Tensors, targets: Tensor, rooms: Tensor) -> Tensor:
        """Teacher forcing: `targets` [text, step] to probabilities [text, step, word]."""
        state = {name: tensor[:, None] for name, tensor in state.items()}
        inputs = functional.pad(targets[:, :-1], (1, 0), value=END)
        features, copy_scores = [], []
        for previous, room in zip(inputs.split(1, dim=1), rooms.split(1, dim=1), strict=True):
            step_features, step_scores, state = self.advance(memory, state, previous, room)
            features.append(step_features)
            copy_scores.append(step_scores)
        return self.probabilities(memory, torch.cat(features, 1), torch.cat(copy_scores, 1))

    def _embed_room(self, room: Tensor) -> Tensor:
        words = room[:, :, 0].clamp(max=MOST_ROOM)
        characters = (room[:, :, 1] + CHARACTERS_PER_ROOM - 1) // CHARACTERS_PER_ROOM
        return self.room(words) + self.room(characters.clamp(max=MOST_ROOM) + MOST_ROOM + 1)
