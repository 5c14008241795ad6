"""Tokenise each word once, since an audit's texts are the same few words over and over."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, groupby, repeat
from operator import add
from typing import Any

Tokens = tuple[int, ...]

_WORD_END = "[A-Za-z,.:?]"
_split = re.compile(f" (?=[A-Za-z])(?<={_WORD_END} )").split
_START = "\x00"  # marks a text's first word, which many tokenisers treat apart
_MOST_WORDS = 200_000


class WordCache:
    """Gives the same tokens as `tokenize`, and checks that on the first input of every call."""

    def __init__(self, tokenizer: Any, tokenize: Callable[..., Any]) -> None:
        self._tokenize, self._splits = tokenize, _keeps_words_apart(tokenizer)
        self._known: dict[str, Tokens] = {}
        self._layouts: dict[int, list[tuple[int | None, Tokens, Tokens]]] = {}

    def __call__(self, *columns: Sequence[str]) -> list[tuple[Tokens, Tokens]]:
        """Return the tokens and token types of texts, or of pairs if there are two columns."""
        if self._splits and all(map(all, columns)):
            found = self._with_special_tokens(
                [self._without_special_tokens(texts) for texts in columns]
            )
            if found[:1] == self._tokenize_whole(*(texts[:1] for texts in columns)):
                return found
            self._splits = False
        return self._tokenize_whole(*columns)

    def ending(self, text: str) -> str:
        """Return a short stand-in for the text, after which anything gets the same tokens."""
        *before, last = _split(text) if self._splits else [text]
        return f"a {last}" if before else text

    def _tokenize_whole(self, *columns: Sequence[str]) -> list[tuple[Tokens, Tokens]]:
        batch = self._tokenize(*map(list, columns))
        types = batch.get("token_type_ids") or [()] * len(columns[0])
        return list(zip(map(tuple, batch["input_ids"]), map(tuple, types), strict=True))

    def _without_special_tokens(self, texts: Sequence[str]) -> list[Tokens]:
        words = {text: _split(_START + text) for text in set(texts)}
        if len(self._known) > _MOST_WORDS:
            self._known.clear()
        if new := list(set().union(*words.values()).difference(self._known)):
            placed = [word[1:] if word[0] == _START else f"a {word}" for word in new]
            lead, *found = self._tokenize(["a", *placed], add_special_tokens=False)["input_ids"]
            for word, tokens in zip(new, found, strict=True):
                self._known[word] = tuple(tokens if word[0] == _START else tokens[len(lead) :])
        find = self._known.__getitem__
        joined = {text: tuple(chain.from_iterable(map(find, own))) for text, own in words.items()}
        return [joined[text] for text in texts]

    def _with_special_tokens(self, columns: list[list[Tokens]]) -> list[tuple[Tokens, Tokens]]:
        count = len(columns[0])
        tokens: Iterable[Tokens] = repeat((), count)
        types: Iterable[Tokens] = repeat((), count)
        for column, special, kinds in self._layout(len(columns)):
            added = [special] * count if column is None else columns[column]
            tokens = map(add, tokens, added)
            types = map(add, types, map(kinds.__mul__, map(len, added))) if kinds else types
        return list(zip(tokens, types, strict=True))

    def _layout(self, count: int) -> list[tuple[int | None, Tokens, Tokens]]:
        """Return an input's parts, each a column or special tokens, with their token type."""
        if count not in self._layouts:
            batch = self._tokenize(*[["a"]] * count)
            tokens, types = batch["input_ids"][0], batch.get("token_type_ids", [[]])[0]
            kinds = [(of, tuple(types[i : i + 1])) for i, of in enumerate(batch.sequence_ids(0))]
            self._layouts[count] = [
                (column, tuple(tokens[place] for place in places), kind)
                for (column, kind), places in groupby(range(len(tokens)), kinds.__getitem__)
            ]
        return self._layouts[count]


def _keeps_words_apart(tokenizer: Any) -> bool:
    """Return whether no token spans, or strips, the space after a word."""
    if not tokenizer.is_fast:
        return False
    added = (token.content for token in tokenizer.added_tokens_decoder.values() if token.rstrip)
    vocabulary = "\n".join([*tokenizer.get_vocab(), *(f"{text} " for text in added)])
    return not re.search(f"[ Ġ▁](?<={_WORD_END}.)", vocabulary)
