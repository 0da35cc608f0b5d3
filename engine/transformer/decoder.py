"""A small GPT: at every position, logits for the next token."""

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
    def __init__(self, shape: DecoderShape, dropout: float = 0.0) -> None:
        super().__init__()
        self.shape = shape
        self.token_vectors = nn.Parameter(0.05 * torch.randn(shape.vocabulary, shape.width))
        self.dropout = nn.Dropout(dropout)
        self.blocks = nn.ModuleList(
            Block(shape.width, shape.heads, shape.hidden, dropout) for _ in range(shape.layers)
        )
        self.norm = nn.LayerNorm(shape.width)

    def forward(self, ids: Tensor, mask: str = "causal") -> tuple[Tensor, list[BlockRecord]]:
        tokens = nn.functional.embedding(ids, self.token_vectors) * self.shape.width**0.5
        x = self.dropout(tokens)  # (..., T, width)
        records = []
        for block in self.blocks:
            x, record = block(x, mask)
            records.append(record)
        logits = self.norm(x) @ self.token_vectors.T  # (..., T, vocabulary)
        return logits, records


def next_token_loss(model: Decoder, ids: Tensor, mask: str = "causal") -> Tensor:
    """Mean cross-entropy of every token given those before it, for ids of shape (batch, T + 1)."""
    logits, _ = model(ids[:, :-1], mask)
    return nn.functional.cross_entropy(logits.flatten(0, 1), ids[:, 1:].flatten())
