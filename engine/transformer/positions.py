"""Rotary positions (Su et al., 2021): how attention learns where a token is.

On text as small as the stories, heads pick up word order from these far sooner than from added vectors.
"""

import torch
from torch import Tensor

SLOWEST = 0.01  # radians a token: under a quarter turn in 128 tokens


def rotate_by_position(vectors: Tensor, start: int = 0) -> Tensor:
    """Turn each pair of coordinates by an angle that grows with position, counted from `start`.

    A turned query and a turned key then score by what they hold and by how far apart they are.
    """
    length, d = vectors.shape[-2:]
    speeds = SLOWEST ** torch.linspace(0, 1, d // 2, device=vectors.device)
    angles = torch.arange(start, start + length, device=vectors.device)[:, None] * speeds  # (T, d / 2)
    x, y = vectors.chunk(2, dim=-1)
    return torch.cat([x * angles.cos() - y * angles.sin(), x * angles.sin() + y * angles.cos()], dim=-1)
