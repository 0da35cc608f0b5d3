"""Rebuilds the byte-level BPE tokenizer from the training stories. The decoder must be retrained after it.

python -m assets.scripts.tokenizer
"""

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from engine.data.text import stories
from engine.transformer.tokens import BEGIN, TOKENIZER_FILE

VOCABULARY = 2000


def train() -> Tokenizer:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=VOCABULARY,
        special_tokens=[BEGIN],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),  # all 256 bytes, so that no text is unknown
        show_progress=False,
    )
    tokenizer.train_from_iterator(stories("train").splitlines(), trainer)
    return tokenizer


if __name__ == "__main__":
    train().save(str(TOKENIZER_FILE), pretty=False)
