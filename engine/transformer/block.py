"""One pre-LayerNorm transformer block. The mask alone makes it a decoder's or an encoder's."""

from typing import NamedTuple

from torch import Tensor, nn

from engine.transformer.attention import Attended, MultiHeadAttention


class BlockRecord(NamedTuple):
    stream: tuple[Tensor, ...]  # seven stages, each (..., T, width), in the order computed
    attended: Attended


class Block(nn.Module):
    def __init__(
        self,
        width: int,
        heads: int,
        hidden: int,
        dropout: float = 0.0,
        *,
        rotary: bool = True,
        gelu: str = "none",
    ) -> None:
        super().__init__()
        self.norm_1 = nn.LayerNorm(width)
        self.attention = MultiHeadAttention(width, heads, rotary)
        self.norm_2 = nn.LayerNorm(width)
        self.feed_forward = nn.Sequential(nn.Linear(width, hidden), nn.GELU(gelu), nn.Linear(hidden, width))
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor, mask: str, past: Attended | None = None) -> tuple[Tensor, BlockRecord]:
        x_normed = self.norm_1(x)
        gathered, attended = self.attention(x_normed, mask, past)  # the only step in which tokens meet
        y = x + self.dropout(gathered)

        y_normed = self.norm_2(y)
        computed = self.feed_forward(y_normed)  # each token on its own
        z = y + self.dropout(computed)
        return z, BlockRecord((x, x_normed, gathered, y, y_normed, computed, z), attended)
