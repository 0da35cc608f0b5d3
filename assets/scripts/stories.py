"""Rebuilds the embedded children's stories: one paragraph a line, split into training and held-out text.

    python -m assets.scripts.stories GUTENBERG_FOLDER

GUTENBERG_FOLDER is `corpora/gutenberg` of NLTK's data (conda-forge's `nltk_data` package).
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

from assets import FOLDER

# file -> what starts one of its stories or chapters
BOOKS = {
    "bryant-stories.txt": r"^([A-Z][^a-z\n]+)\n\n",
    "burgess-busterbrown.txt": r"^[IVX]+\n\n([^a-z]+?)\n\n",
    "carroll-alice.txt": r"^ *CHAPTER [IVX]+\.?\s+(.+)\n",
}

# A model this small repeats its phrases out of context, so the screen is stricter than for a reader.
# Kept: fairy-tale violence, Bible and Christmas stories, and "queer" and "gay" in their old senses.
CUT_STORIES = {
    "THE STORY OF EPAMINONDAS AND HIS AUNTIE": "a racist caricature",
    "THE STORY OF THE LITTLE RID HIN": "mock Irish dialect throughout",
    "THE ADVENTURES OF THE LITTLE FIELD MOUSE": "its villain's name, out of context, is a racial slur",
    "THE DAGDA'S HARP": "sets a golden-haired race against a dark one",
    "THE TAILOR AND THE THREE BEASTS": "a giant is tricked into stabbing himself, to win a wife",
}
CUT_PARAGRAPHS = {
    "beat him when he sneezes": "a song about beating a child",
    "as a slave": "a woman threatened with sale",
}
HOLD_OUT_EVERY = 10  # whole stories and chapters, so that held-out text has no neighbour in training


def chapters(folder: Path) -> Iterator[tuple[str, str]]:
    """The title and text of every story or chapter."""
    for name, heading in BOOKS.items():
        _, *parts = re.split(heading, (folder / name).read_text("ascii"), flags=re.MULTILINE)
        yield from zip(parts[::2], parts[1::2], strict=True)


def paragraphs(chapter: str) -> list[str]:
    """Unwrapped paragraphs, without editors' notes, rows of stars or the underscores that mark italics."""
    plain = re.sub(r"\[(Illustration|later editions)[^]]*]|[_*]", "", chapter)
    return [" ".join(block.split()) for block in re.split(r"\n\s*\n", plain) if block.strip()]


def screened(folder: Path) -> Iterator[list[str]]:
    """The paragraphs of each chapter that is fit for a classroom. Prints every cut."""
    for title, chapter in chapters(folder):
        if title in CUT_STORIES:
            print(f"Cut {title}: {CUT_STORIES[title]}")
            continue
        kept = paragraphs(chapter)
        for phrase, reason in CUT_PARAGRAPHS.items():
            for paragraph in [paragraph for paragraph in kept if phrase in paragraph]:
                print(f"Cut a paragraph of {title}: {reason}")
                kept.remove(paragraph)
        yield kept


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("gutenberg_folder", type=Path)
    parts: dict[str, list[str]] = {"train": [], "held-out": []}
    for number, chapter in enumerate(screened(parser.parse_args().gutenberg_folder), start=1):
        parts["train" if number % HOLD_OUT_EVERY else "held-out"] += chapter
    for part, lines in parts.items():
        (FOLDER / "text" / f"stories-{part}.txt").write_text("\n".join(lines) + "\n", "utf-8", newline="\n")


if __name__ == "__main__":
    main()
