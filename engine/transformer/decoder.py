"""A small GPT: at every position, logits for the next token."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from engine.transformer.block import Block, BlockRecord


@dataclass(frozen=True)
class DecoderShape:
    vocabulary: int
    layers: int
    heads: int
    width: int
    hidden: int  # the feed-forward layer's width


class Decoder(nn.Module):
    def __init__(
        self, shape: DecoderShape, dropout: float = 0.0, *, rotary: bool = True, gelu: str = "none"
    ) -> None:
        super().__init__()
        self.shape = shape
        self.token_vectors = nn.Parameter(0.05 * torch.randn(shape.vocabulary, shape.width))
        self.dropout = nn.Dropout(dropout)
        self.blocks = nn.ModuleList(
            Block(shape.width, shape.heads, shape.hidden, dropout, rotary=rotary, gelu=gelu)
            for _ in range(shape.layers)
        )
        self.norm = nn.LayerNorm(shape.width)

    def forward(self, ids: Tensor, mask: str = "causal") -> tuple[Tensor, list[BlockRecord]]:
        x, records = self.read(ids, mask)
        return self.logits(x), records

    def read(
        self, ids: Tensor, mask: str, past: Sequence[BlockRecord] = ()
    ) -> tuple[Tensor, list[BlockRecord]]:
        """The last block's output. Given the records of the tokens before `ids`, it carries on from them."""
        start = past[0].attended.keys.shape[-2] if past else 0
        x = self.dropout(self.embed(ids, start))  # (..., T, width)
        records = []
        for layer, block in enumerate(self.blocks):
            x, record = block(x, mask, past[layer].attended if past else None)
            records.append(record)
        return x, records

    def embed(self, ids: Tensor, start: int) -> Tensor:
        """Positions, which count from `start`, are left to attention."""
        return nn.functional.embedding(ids, self.token_vectors) * self.shape.width**0.5

    def logits(self, x: Tensor) -> Tensor:
        return self.norm(x) @ self.token_vectors.T  # (..., T, vocabulary)


def next_token_loss(model: Decoder, ids: Tensor, mask: str = "causal") -> Tensor:
    """Mean cross-entropy of every token given those before it, for ids of shape (batch, T + 1)."""
    logits, _ = model(ids[:, :-1], mask)
    return nn.functional.cross_entropy(logits.flatten(0, 1), ids[:, 1:].flatten())
