import json
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from assets.scripts import tokenizer as tokenizer_script
from engine.data.text import stories
from engine.transformer.labels import label_spans, well_formed
from engine.transformer.merges import merge_depths, replay_merges, split_text
from engine.transformer.tokens import BEGIN, MAX_TOKENS, TOKENIZER_FILE, story_tokenizer, tokenize


def test_the_tokenizer_is_what_the_training_part_alone_gives():
    rebuilt = json.loads(tokenizer_script.train().to_str())
    assert rebuilt["model"] == json.loads(TOKENIZER_FILE.read_text("utf-8"))["model"]


def test_any_text_has_one_begin_token_and_printable_labels(odd_text):
    tokens = tokenize(odd_text)
    assert tokens.labels[0] == BEGIN and tokens.ids.count(tokens.ids[0]) == 1
    assert len(tokens.labels) == len(tokens) <= MAX_TOKENS
    assert all(label and label.isprintable() for label in tokens.labels)


def test_nothing_is_lost(odd_text):
    tokens = tokenize(odd_text, limit=10_000)
    assert story_tokenizer().decode(tokens.ids[1:]) == tokens.text == well_formed(odd_text)


def test_the_bytes_of_one_character_are_labelled_with_it():
    assert tokenize("the 猫\n").labels[1:] == ("the", "␣", "猫(1/3)", "猫(2/3)", "猫(3/3)", "\\n")


def test_a_token_may_straddle_two_characters():
    assert label_spans("éü", [(0, 1), (0, 2), (1, 2)]) == ("é(1/2)", "é(2/2)ü(1/2)", "ü(2/2)")


def test_text_is_cut_only_past_the_limit_and_says_so():
    fits, too_long = tokenize(" the" * 127), tokenize(" the" * 130)
    assert (len(fits), fits.cut, fits.notice) == (128, 0, "")
    assert (too_long.ids, too_long.text, too_long.cut) == (fits.ids, fits.text, 3)
    assert "128 of its 131" in too_long.notice


def assert_replay_ends_at_the_librarys_tokens(text):
    steps, tokens = replay_merges(text), tokenize(text, limit=10_000)
    assert len(steps[0].ids) == len(well_formed(text).encode())
    assert (steps[-1].ids, steps[-1].labels) == (tokens.ids[1:], tokens.labels[1:])


def test_merges_of_odd_text(odd_text):
    assert_replay_ends_at_the_librarys_tokens(odd_text)


def test_merges_of_held_out_paragraphs():
    for paragraph in stories("held-out").splitlines()[::25]:
        assert_replay_ends_at_the_librarys_tokens(paragraph)


@settings(derandomize=True, deadline=None)
@given(st.text("theo l-'é猫\n", max_size=30))
def test_merges_of_random_text(text):
    assert_replay_ends_at_the_librarys_tokens(text)


def test_each_step_joins_its_pair_in_the_order_learnt():
    steps = replay_merges("the little kettle and the bottle")
    ranks = [step.rank for step in steps[1:]]
    assert len(ranks) > 10 and ranks == sorted(set(ranks))
    for before, step in pairwise(steps):
        assert len(before.ids) - len(step.ids) == len(step.joined)
        assert {step.labels[at] for at in step.joined} == {"".join(step.pair)}


def test_a_piece_lies_deeper_than_the_pieces_it_joins():
    steps = replay_merges(" the")
    assert [step.labels for step in steps[1:]] == [("␣t", "h", "e"), ("␣t", "he"), ("␣the",)]
    assert {span: depth for span, depth in merge_depths(steps).items() if depth} == {
        (2, 4): 1,
        (0, 2): 1,
        (0, 4): 2,
    }


def test_a_split_text_loses_nothing_and_keeps_its_tokens(odd_text):
    text = tokenize(odd_text).text
    parts = split_text(text, 40)
    assert "".join(parts) == text
    assert max(len(part.encode()) for part in parts) <= 40
    assert (
        tuple(token for part in parts for token in replay_merges(part)[-1].ids) == replay_merges(text)[-1].ids
    )
