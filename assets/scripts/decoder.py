"""Retrains the story decoder and keeps the step with the lowest held-out loss. Minutes on one core.

python -m assets.scripts.decoder
"""

import argparse
import math
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from engine.data.text import Part, sentence_starts, stories
from engine.devices import private_generator, reproducible, to_tensor
from engine.transformer.checkpoint import STORY_DECODER, save_decoder
from engine.transformer.decoder import Decoder, DecoderShape, next_token_loss
from engine.transformer.tokens import BEGIN, MAX_TOKENS, story_tokenizer

SEED = 0
STEPS = 2800
TOKENS_PER_STEP = 1024
LENGTHS = (16, 32, 64, MAX_TOKENS)  # taken in turn, since most typed text is short
LR = 5e-3
WEIGHT_DECAY = 0.2  # with dropout, holds off learning so small a text by heart
DROPOUT = 0.15
MEASURE_EVERY = 400
CHARACTERS_PER_TOKEN = 6  # more than any stretch of the stories needs


def passages(part: Part, length: int) -> np.ndarray:
    """Ids, (passages, length). Like typed text, each has the begin token and then starts a sentence."""
    text, tokenizer = stories(part), story_tokenizer()
    stretches = (text[start : start + CHARACTERS_PER_TOKEN * length] for start in sentence_starts(text))
    rows = ([tokenizer.token_to_id(BEGIN), *tokenizer.encode(stretch).ids] for stretch in stretches)
    return np.array([row[:length] for row in rows if len(row) >= length])


@torch.no_grad()
def mean_loss(model: Decoder, ids: Tensor) -> float:
    model.eval()
    return float(sum(next_token_loss(model, batch) * len(batch) for batch in ids.split(16)) / len(ids))


def optimizer_for(model: nn.Module) -> torch.optim.Optimizer:
    groups: dict[float, list[Tensor]] = {WEIGHT_DECAY: [], 0.0: []}
    for name, weight in model.named_parameters():
        sharpens_attention = "query" in name or "key" in name
        groups[WEIGHT_DECAY if weight.ndim == 2 and not sharpens_attention else 0.0].append(weight)
    return torch.optim.AdamW(
        [{"params": weights, "weight_decay": decay} for decay, weights in groups.items()], fused=True
    )


def train(out: Path) -> None:
    training, held_out = (to_tensor(passages(part, MAX_TOKENS + 1)) for part in ("train", "held-out"))
    shape = DecoderShape(story_tokenizer().get_vocab_size(), layers=3, heads=4, width=64, hidden=256)
    model = Decoder(shape, DROPOUT)
    optimizer = optimizer_for(model)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LR, STEPS, pct_start=0.05, cycle_momentum=False)
    generator = private_generator(SEED, "batches")
    best = math.inf
    for step in range(1, STEPS + 1):
        length = LENGTHS[step % len(LENGTHS)]
        rows = torch.randint(len(training), (TOKENS_PER_STEP // length,), generator=generator)
        optimizer.zero_grad()
        next_token_loss(model.train(), training[rows, : length + 1]).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        if step % MEASURE_EVERY == 0:
            train_loss, held_out_loss = mean_loss(model, training[::40]), mean_loss(model, held_out)
            print(f"step {step}: training loss {train_loss:.3f}, held out {held_out_loss:.3f}", flush=True)
            if held_out_loss < best:
                best = held_out_loss
                save_decoder(model, {"held_out_loss": best, "train_loss": train_loss, "step": step}, out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", type=Path, default=STORY_DECODER)
    with reproducible(SEED, "cpu"):
        train(parser.parse_args().out)


if __name__ == "__main__":
    main()
