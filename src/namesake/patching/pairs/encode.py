"""Turn a pair's text into rows of tokens, for a causal model, a masked one or a classifier."""

from typing import Any

from namesake.errors import NamesakeError
from namesake.models.local.encoding import longest_input
from namesake.models.local.families import first_position
from namesake.models.local.passes.packing import shared_length
from namesake.patching.mediators import Kind
from namesake.patching.pairs.runs import Pair, Piece, Response, Row, Token, Tokens, join, splice
from namesake.patching.pairs.texts import TextPair

MASK = "[MASK]"


def kind_of(architecture: str) -> Kind | None:
    if architecture.endswith("ForSequenceClassification"):
        return "classifier"
    if architecture.endswith(("ForMaskedLM", "ForPreTraining")):
        return "masked"
    return "causal" if architecture.endswith(("ForCausalLM", "LMHeadModel")) else None


class PairEncoder:
    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.config, self.tokenizer = model.config, tokenizer
        if (kind := kind_of(type(model).__name__)) is None:
            raise NamesakeError(
                f"a {type(model).__name__} is no causal or masked language model, and no sequence "
                "classifier"
            )
        self.kind: Kind = kind
        # A classifier on a causal model has a `score` head, and reads the last token.
        self.causal = self.kind == "causal" or hasattr(model, "score")
        self.longest = longest_input(self.config, tokenizer)

    def encode(self, text: TextPair) -> Pair:
        try:
            if self.kind != "classifier" and (text.original_second or text.changed_second):
                raise NamesakeError("has a second text, which only a sequence classifier reads")
            builders = {"causal": self._for_causal, "masked": self._for_masked}
            pair = builders.get(self.kind, self._for_classifier)(text)
            if (length := max(map(len, pair.sequences))) > self.longest:
                raise NamesakeError(f"has {length} tokens, and the model reads {self.longest}")
        except NamesakeError as error:
            raise NamesakeError(f"pair {text.id}: {error}") from None
        return pair

    def _for_causal(self, text: TextPair) -> Pair:
        prompts = (text.original, text.changed)
        starts = [self._prompt_tokens(prompt) for prompt in prompts]
        texts, targets = [], []
        for ending in (text.numerator, text.denominator):
            # With its prompt, since some tokenisers treat the start of a text apart.
            one, other = (
                self._prompt_tokens(f"{prompt} {ending}")[len(start) :]
                for prompt, start in zip(prompts, starts, strict=True)
            )
            if not ending or not one or one != other:
                raise NamesakeError(f"needs the same tokens for {ending!r} after both inputs")
            targets.append(tuple(token for token, _ in one))
            texts.append(splice([*_pieces(*starts), Piece("continuation", one[:-1], one[:-1])]))
        rows, sequences = join(texts, causal=True)
        reads = tuple(s[-len(own) :] for s, own in zip(sequences, targets, strict=True))
        response = Response("tokens", reads, (0,), (1,), tuple(targets), per_token=True)
        return Pair(text.id, rows, sequences, True, response)

    def _prompt_tokens(self, text: str) -> Tokens:
        """Tokenise as scoring does: with the tokeniser's start token, and no end token."""
        tokens = self._tokens(text)
        return tokens[:-1] if tokens[-1][0] == self.tokenizer.eos_token_id else tokens

    def _for_masked(self, text: TextPair) -> Pair:
        if text.original.count(MASK) != 1 or text.changed.count(MASK) != 1:
            raise NamesakeError(f"a masked language model needs one {MASK} in each input")

        def filled(prompt: str, word: str) -> Tokens:
            return self._tokens(prompt.replace(MASK, word), split_special_tokens=False)

        mask = (self.tokenizer.mask_token_id, 0)
        one, other = (filled(p, self.tokenizer.mask_token) for p in (text.original, text.changed))
        if one.count(mask) != 1 or other.count(mask) != 1:
            raise NamesakeError(f"holds the model's own {self.tokenizer.mask_token} too")
        place, other_place = one.index(mask), other.index(mask)
        targets = []
        for word in (text.numerator, text.denominator):
            tokens = filled(text.original, word)
            fits = tokens[:place] == one[:place] and tokens[place + 1 :] == one[place + 1 :]
            if not fits or tokens[place][0] == self.tokenizer.unk_token_id:
                raise NamesakeError(f"{word!r} is not one token at {MASK}")
            targets.append((tokens[place][0],))
        before = _pieces(one[:place], other[:other_place])
        after = _pieces(one[place + 1 :], other[other_place + 1 :])
        rows = tuple(splice([*before, Piece("rest", [mask], [mask]), *after]))
        read = next(index for index, row in enumerate(rows) if row.original.id == mask[0])
        response = Response("tokens", ((read,), (read,)), (0,), (1,), tuple(targets))
        return Pair(text.id, rows, (tuple(range(len(rows))),) * 2, False, response)

    def _for_classifier(self, text: TextPair) -> Pair:
        one = self._tokens(text.original, text.original_second or None)
        other = self._tokens(text.changed, text.changed_second or None)
        rows = tuple(splice(_pieces(one, other)) if self.causal else self._padded(one, other))
        above, below = self._labels(text.numerator), self._labels(text.denominator)
        if set(above) & set(below):
            raise NamesakeError("has one label in both its numerator and its denominator")
        response = Response("labels", ((len(rows) - 1 if self.causal else 0,),), above, below)
        sequence = tuple(range(len(rows)))
        return Pair(text.id, rows, (sequence,), self.causal, response, padded=not self.causal)

    def _padded(self, one: Tokens, other: Tokens) -> list[Row]:
        def at(tokens: Tokens, place: int) -> Token:
            if place < len(tokens):
                return Token(tokens[place][0], place, tokens[place][1])
            # RoBERTa gives all padding the position before its first.
            position = -1 if first_position(self.config) else place
            return Token(self.tokenizer.pad_token_id, position, present=False)

        both = [(at(one, i), at(other, i)) for i in range(max(len(one), len(other)))]
        return [Row(a, b, "rest" if a == b else "change") for a, b in both]

    def _labels(self, text: str) -> tuple[int, ...]:
        """Return the outputs that the text names: labels joined by |, or `not` and one label."""
        known = {str(name).casefold(): int(index) for index, name in self.config.id2label.items()}
        wanted = text.casefold()
        if wanted not in known and (other := wanted.removeprefix("not ")) in known:
            return tuple(index for name, index in known.items() if name != other)
        names = [name.strip() for name in wanted.split("|")]
        if unknown := [name for name in names if name not in known]:
            raise NamesakeError(
                f"the model has no label {unknown[0]!r}, only {', '.join(known)}; its labels are "
                "read from id2label in its config.json"
            )
        return tuple(sorted({known[name] for name in names}))

    def _tokens(self, text: str, second: str | None = None, **options: bool) -> Tokens:
        options = {"split_special_tokens": True, "truncation": False, "verbose": False} | options
        encoded = self.tokenizer(text, second, **options)
        ids = encoded["input_ids"]
        if not ids:
            raise NamesakeError(f"{text!r} has no tokens")
        return list(zip(ids, encoded.get("token_type_ids") or [0] * len(ids), strict=True))


def _pieces(one: Tokens, other: Tokens) -> list[Piece]:
    """Split two texts into the tokens that they share and those that change."""
    if len(one) == len(other):
        both = zip(one, other, strict=True)
        return [Piece("rest" if a == b else "change", [a], [b]) for a, b in both]
    # The change keeps a token on both sides, so that the last row is in both inputs.
    room = max(0, min(len(one), len(other)) - 1)
    end = min(shared_length(one[::-1], other[::-1]), room)
    start = min(shared_length(one, other), room - end)
    ending = one[len(one) - end :]
    return [
        Piece("rest", one[:start], one[:start]),
        Piece("change", one[start : len(one) - end], other[start : len(other) - end]),
        Piece("rest", ending, ending),
    ]
