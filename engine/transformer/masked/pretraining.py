"""The two ways to learn from text that has no labels: fill in blanks, or guess what comes next."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from engine.transformer.masked.encoder import Encoder
from engine.transformer.masked.text import MASK, PAD, SPECIAL_TOKENS

HIDDEN_SHARE = 0.2
SUMMARY_WEIGHT = 0.5


def hide_tokens(ids: Tensor, vocabulary: int, generator: torch.Generator) -> tuple[Tensor, Tensor]:
    """BERT's rule. Of the tokens to guess, 80% become [MASK], 10% a random token, and 10% stay."""
    luck, fate = torch.rand((2, *ids.shape), generator=generator, device="cpu")
    hidden = (luck < HIDDEN_SHARE) & (ids >= len(SPECIAL_TOKENS))
    random = torch.randint(len(SPECIAL_TOKENS), vocabulary, ids.shape, generator=generator, device="cpu")
    stand_ins = torch.where(fate < 0.8, MASK, torch.where(fate < 0.9, random, ids))
    return torch.where(hidden, stand_ins, ids), hidden


def masked_loss(model: Encoder, ids: Tensor, generator: torch.Generator) -> Tensor:
    """Each hidden token is guessed at its own place, and also from [CLS], which so learns the gist."""
    shown, hidden = hide_tokens(ids, model.shape.vocabulary, generator)
    outputs = model(shown)  # (batch, T, width)
    at_blanks = cross_entropy(model.token_logits(outputs[hidden]), ids[hidden])
    gist = model.token_logits(outputs[:, 0]).log_softmax(-1)  # (batch, vocabulary)
    return at_blanks - SUMMARY_WEIGHT * gist.gather(1, ids)[hidden].mean()


def causal_loss(model: Encoder, ids: Tensor) -> Tensor:
    """Each token is guessed from those before it."""
    following = ids[:, 1:]
    real = following != PAD
    return cross_entropy(model.token_logits(model(ids[:, :-1])[real]), following[real])
