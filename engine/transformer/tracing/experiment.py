"""Pass a text through a trained decoder and record every stage."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from engine.devices import to_numpy, to_tensor
from engine.experiment import Context, Experiment
from engine.settings import About
from engine.transformer.attention import MASKS
from engine.transformer.checkpoint import load_model
from engine.transformer.settings import EXAMPLES, WELL_FORMED, DecoderSettings, check_length
from engine.transformer.tokens import MAX_TOKENS, STORIES, Tokens, swap_token, tokenize, vocabulary_label
from engine.transformer.tracing.analysis import first_token_share
from engine.transformer.tracing.stages import Stages, from_vectors
from engine.transformer.tracing.trace import Guesses, Trace

EXAMPLE_SWAP = "she"
TOP_GUESSES = 8


class AttentionSettings(DecoderSettings):
    experiment: ClassVar[str] = "attention"

    text: Annotated[
        str,
        WELL_FORMED,
        About("Text", f"What the decoder reads. It is cut to {MAX_TOKENS} tokens."),
    ] = EXAMPLES[0]
    mask: Annotated[
        str,
        About(
            "Mask", "How later tokens are hidden, if at all. Training used the causal mask.", choices=MASKS
        ),
    ] = "causal"
    swap_at: Annotated[
        int,
        About(
            "Token to swap",
            "Which token to swap for other text, counting from 1. 0 swaps none; past the end is the last.",
            0,
            MAX_TOKENS - 1,
        ),
    ] = 0
    swap_to: Annotated[str, WELL_FORMED, About("Swap it for", "What takes that token's place.")] = (
        EXAMPLE_SWAP
    )

    def check(self) -> None:
        check_length("text", self.text)
        check_length("swap_to", self.swap_to)

    def unused(self) -> set[str]:
        return {"seed"} if self.swap_at else {"seed", "swap_to"}

    def offers(self) -> Mapping[str, Mapping[Any, str]]:
        tokens = tokenize(self.text, model=STORIES if self.missing() else self.model)
        return {"swap_at": {at: str(at) for at in range(1, len(tokens))}}

    def unswapped(self) -> "AttentionSettings":
        return self.but(swap_at=0, swap_to=EXAMPLE_SWAP)

    def cost(self) -> float:
        return 0.05 if self.model == STORIES else 1.0

    def private(self) -> bool:
        return self.text not in EXAMPLES or self.swap_to != EXAMPLE_SWAP


@torch.no_grad()
def run(settings: AttentionSettings, context: Context) -> Trace:
    context.progress(0.0, "Reading the text")
    text = swap_token(settings.text, settings.swap_at, settings.swap_to, settings.model)
    tokens = tokenize(text, model=settings.model)
    model = load_model(settings.model, context.device)
    ids = to_tensor(np.array(tokens.ids), context.device)
    logits, records = model(ids, settings.mask)

    queries = to_numpy(torch.stack([record.attended.queries for record in records]))
    keys = to_numpy(torch.stack([record.attended.keys for record in records]))
    values = to_numpy(torch.stack([record.attended.values for record in records]))
    stream = to_numpy(torch.stack([torch.stack(record.stream) for record in records]))
    guesses = top_guesses(logits, ids, settings.model)
    stages = from_vectors(queries, keys, values, settings.mask)
    context.progress(1.0, "Recorded every stage")
    return Trace(
        metrics=metrics(tokens, guesses, stages),
        tokens=tokens,
        mask=settings.mask,
        queries=queries,
        keys=keys,
        values=values,
        stream=stream,
        hidden=model.shape.hidden,
        rotary=settings.model == STORIES,
        guesses=guesses,
    )


def top_guesses(logits: Tensor, ids: Tensor, model: str) -> Guesses:
    top = logits.softmax(-1).topk(TOP_GUESSES)
    return Guesses(
        labels=tuple(
            tuple(vocabulary_label(token, model) for token in row) for row in to_numpy(top.indices).tolist()
        ),
        probabilities=to_numpy(top.values),
        losses=to_numpy(torch.nn.functional.cross_entropy(logits[:-1], ids[1:], reduction="none")),
    )


def metrics(tokens: Tokens, guesses: Guesses, stages: Stages) -> dict[str, Any]:
    return {
        "tokens": len(tokens),
        "tokens_cut": tokens.cut,
        "loss": float(guesses.losses.mean()) if len(tokens) > 1 else None,
        "future_share": float(stages.future_share.mean()),
        "row_sum": float(stages.row_sums.mean()),
        "first_token_share": float(first_token_share(stages).mean()) if len(tokens) > 1 else None,
        "next_token": guesses.labels[-1][0],
    }


EXPERIMENT = Experiment(AttentionSettings, run)
