"""Rebuilds the embedded film sentences and their tokenizer. The encoders must be retrained after it.

    python -m assets.scripts.film_sentences SUBJECTIVITY_FOLDER

SUBJECTIVITY_FOLDER is `corpora/subjectivity` of NLTK's data (conda-forge's `nltk_data` package).
"""

import argparse
import random
import re
from collections.abc import Iterable
from pathlib import Path

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

from engine.transformer.masked.text import (
    CLASS_NAMES,
    SPECIAL_TOKENS,
    TOKENIZER_FILE,
    WORD,
    Part,
    sentence_file,
)

SOURCES = ("plot.tok.gt9.5000", "quote.tok.gt9.5000")  # in the order of CLASS_NAMES
TEST_PER_CLASS = 400
SHARED_WORDS = 8  # a training sentence with such a run in common with a test sentence is dropped
VOCABULARY = 3000

# Swearing, slurs, sex and self-harm. A model can put a word that it has learned into anybody's sentence.
UNFIT = re.compile(
    r"fuck|shit|sexual|porn|erotic|\* \*|\b(?:"
    r"(?:bitch|cunt|piss|damn|goddamn|crap|whore|slut|bastard|nigg|negro|retard|boob|penis|vagin|orgas|masturb"
    r"|nud[ei]|naked|prostitut|hooker|incest|molest|pa?edophil|suck|suicid|midget|crippl|gyps|trann|transvest"
    r"|breast|kinky|fetish|brothel|sodom|wank|perver|nympho|raunch|smut|sleaz|redneck|moron|titillat|sex)\w*"
    r"|ass|asses|asshole|jackass|butt|butthead|cock|dick|tits?|farts?|hell|helluva|horny|lust|org(?:y|ies)"
    r"|rap(?:e|ed|es|ing|ist)|(?:super)?fag(?:got)?s?|dyke|homo|chink|pimps?|screw(?:ed|ing)?|strippers?"
    r"|virgin(?:s|al|ity)?)\b"
)
MARKUP = re.compile(r"&#?\w+ ;|</?\w+>|[\x80-\x9f]")  # left over from web pages, often in mid-word


def screened(path: Path) -> list[str]:
    lines = [" ".join(line.split()) for line in path.read_text("utf-8").rstrip().split("\n")]
    fit = [line for line in lines if not UNFIT.search(line)]
    kept = [line for line in fit if not MARKUP.search(line)]
    print(f"{path.name}: cut {len(lines) - len(fit)} for a classroom and {len(fit) - len(kept)} for markup")
    return kept


def word_runs(sentence: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", sentence)
    return {tuple(words[at : at + SHARED_WORDS]) for at in range(max(1, len(words) - SHARED_WORDS + 1))}


def split(folder: Path) -> dict[Part, list[tuple[str, str]]]:
    """(class, sentence) pairs in a fixed random order."""
    chooser = random.Random(0)
    train, test = [], []
    for name, source in zip(CLASS_NAMES, SOURCES, strict=True):
        rows = [(name, sentence) for sentence in screened(folder / source)]
        chooser.shuffle(rows)
        test += rows[:TEST_PER_CLASS]
        train += rows[TEST_PER_CLASS:]
    in_test = {run for _, sentence in test for run in word_runs(sentence)}
    apart = [row for row in train if in_test.isdisjoint(word_runs(row[1]))]
    print(f"Cut {len(train) - len(apart)} training sentences that overlap a test sentence")
    chooser.shuffle(apart)
    chooser.shuffle(test)
    return {"train": apart, "test": test}


def train_tokenizer(sentences: Iterable[str]) -> Tokenizer:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            # Spaces are ignored: the sentences have them round punctuation, and typed text does not.
            pre_tokenizers.Split(Regex(WORD), "removed", invert=True),
            pre_tokenizers.ByteLevel(add_prefix_space=True, use_regex=False),
        ]
    )
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=VOCABULARY,
        special_tokens=list(SPECIAL_TOKENS),
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),  # all 256 bytes, so that no text is unknown
        show_progress=False,
    )
    tokenizer.train_from_iterator(sentences, trainer)
    return tokenizer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("subjectivity_folder", type=Path)
    parts = split(parser.parse_args().subjectivity_folder)
    for part, rows in parts.items():
        lines = "".join(f"{name}\t{sentence}\n" for name, sentence in rows)
        sentence_file(part).write_text(lines, "utf-8", newline="\n")
    train_tokenizer(sentence for _, sentence in parts["train"]).save(str(TOKENIZER_FILE), pretty=False)


if __name__ == "__main__":
    main()
