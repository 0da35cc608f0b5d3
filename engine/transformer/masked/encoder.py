"""A small BERT: for each token, a vector that depends on the tokens on both sides. T counts tokens."""

import torch
from torch import Tensor, nn

from engine.transformer.block import Block
from engine.transformer.decoder import DecoderShape
from engine.transformer.masked.text import PAD
from engine.transformer.positions import rotate_by_position


class PaddedBlock(Block):
    """The same block, for sentences of unequal length. It records nothing, so attention is one fused call."""

    def read(self, x: Tensor, visible: Tensor, first: int | None = None) -> Tensor:
        """The outputs for the `first` positions, or for all. `visible` says which keys a query may see."""
        attention, normed = self.attention, self.norm_1(x)
        q, k, v = (
            projected.unflatten(-1, (attention.heads, -1)).transpose(1, 2)  # (batch, heads, T, d)
            for projected in (
                attention.query(normed[:, :first]),
                attention.key(normed),
                attention.value(normed),
            )
        )
        gathered = nn.functional.scaled_dot_product_attention(
            rotate_by_position(q), rotate_by_position(k), v, visible
        )
        y = x[:, :first] + attention.mix(gathered.transpose(1, 2).flatten(2))
        return y + self.feed_forward(self.norm_2(y))


class Encoder(nn.Module):
    """With `causal`, the same network sees only to its left: the twin that it is measured against."""

    def __init__(self, shape: DecoderShape, causal: bool = False) -> None:
        super().__init__()
        self.shape, self.causal = shape, causal
        self.token_vectors = nn.Parameter(0.05 * torch.randn(shape.vocabulary, shape.width))
        self.blocks = nn.ModuleList(
            PaddedBlock(shape.width, shape.heads, shape.hidden) for _ in range(shape.layers)
        )
        self.norm = nn.LayerNorm(shape.width)
        self.token_bias = nn.Parameter(torch.zeros(shape.vocabulary))

    def forward(self, ids: Tensor, first: int | None = None) -> Tensor:
        """(batch, T, width). With `first`, the last block computes only that many positions."""
        visible = (ids != PAD)[:, None, None, :]  # every query sees every key, padding aside
        if self.causal:
            visible = visible.expand(-1, -1, ids.shape[1], -1).tril()
        x = nn.functional.embedding(ids, self.token_vectors) * self.shape.width**0.5
        *earlier, last = (block for block in self.blocks if isinstance(block, PaddedBlock))
        for block in earlier:
            x = block.read(x, visible)
        return self.norm(last.read(x, visible[:, :, :first], first))

    def summary(self, ids: Tensor) -> Tensor:
        """The output at [CLS], which starts every sentence: (batch, width)."""
        return self(ids, first=1)[:, 0]

    def token_logits(self, outputs: Tensor) -> Tensor:
        return nn.functional.linear(outputs, self.token_vectors, self.token_bias)  # (..., vocabulary)
