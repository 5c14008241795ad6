"""Tokens looked up by word, against real tokenisers on whole texts."""

from functools import cache, partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import AddedToken, Tokenizer, models
from transformers import AutoTokenizer, PreTrainedTokenizerFast

from namesake.downloads.hub import find_model
from namesake.models.local.word_cache import WordCache

pytestmark = pytest.mark.long

PIECES = [*" " * 8, *"\n\t,.:?'\u2019-é\u0301Σ李7\x00"]
PIECES += ["Mary", "O'Neil", "a", "s", "the", "</s>", "[SEP]"]
texts = st.lists(st.lists(st.sampled_from(PIECES), min_size=1).map("".join), min_size=1)


@cache
def real(source, **options):
    tokenizer = AutoTokenizer.from_pretrained(find_model(source).folder)
    tokenize = partial(tokenizer, **options)
    return tokenize, WordCache(tokenizer, tokenize)


def whole(tokenize, *columns):
    batch = tokenize(*columns)
    types = batch.get("token_type_ids", [()] * len(columns[0]))
    return [(tuple(a), tuple(b)) for a, b in zip(batch["input_ids"], types, strict=True)]


@pytest.mark.parametrize(
    "source",
    [
        "distilbert/distilgpt2",
        "distilbert/distilroberta-base",
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "cross-encoder/ms-marco-MiniLM-L6-v2",
        "google/flan-t5-small",
    ],
)
@given(texts, st.booleans(), st.booleans())
def test_any_text_gets_the_tokenisers_own_tokens(source, drawn, is_pair, as_text):
    tokenize, words = real(source, split_special_tokens=as_text)
    columns = [["Mary sang.", *drawn], ["Why not?", *drawn[::-1]]][: 1 + is_pair]
    assert words(*columns) == whole(tokenize, *columns)
    assert words._splits
    prompt, choice = drawn[0], drawn[-1]
    replies = []
    for text in (prompt, words.ending(prompt)):
        before, after = tokenize([text.rstrip(), text + choice])["input_ids"]
        replies.append(after[len(before) :])
    assert replies[0] == replies[1]


@pytest.mark.parametrize(
    ("merges", "added"), [([("b", " ")], []), ([], [AddedToken("b", rstrip=True)])]
)
def test_a_token_that_reaches_past_a_word_is_kept_whole(merges, added):
    vocabulary = {token: i for i, token in enumerate(["a", "b", " ", *map("".join, merges)])}
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=Tokenizer(models.BPE(vocabulary, merges)))
    tokenizer.add_tokens(added)
    drawn = ["a a", "b a"]
    assert WordCache(tokenizer, tokenizer)(drawn) == whole(tokenizer, drawn)
