import re

import pytest

from engine.data.text import sentence_starts, stories


def runs_of_words(text, length):
    words = text.split()
    return {tuple(words[at : at + length]) for at in range(len(words) - length + 1)}


def test_held_out_text_is_absent_from_training():
    # Burgess reuses stock phrases from chapter to chapter, so short runs do recur.
    assert not runs_of_words(stories("held-out"), 20) & runs_of_words(stories("train"), 20)


def test_about_a_tenth_is_held_out_and_every_book_is_in_both_parts():
    assert 0.07 < len(stories("held-out")) / len(stories("train")) < 0.13
    for character in ("Jackal", "Buster Bear", "Alice"):
        assert character in stories("train") and character in stories("held-out")


@pytest.mark.parametrize("part", ["train", "held-out"])
def test_cut_passages_and_editors_notes_are_gone(part):
    cut = r"Epaminondas|Mammy|Rid Hin|Red Man|Fomorians|he sneezes|as a slave|Illustration|CHAPTER|[_*\[]"
    assert re.findall(cut, stories(part)) == []
    assert all(line and line == line.strip() for line in stories(part).splitlines())


def test_sentences_start_after_a_full_stop_but_not_after_a_title():
    text = 'Mr. Toad sat. "Who?" said he. It rained.\nso it goes\n'
    assert [text[at : at + 3] for at in sentence_starts(text)] == ["Mr.", '"Wh', "It ", "so "]
