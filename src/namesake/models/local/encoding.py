"""Turn an item into the tokens that a model reads for each choice."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby
from typing import Any, Literal, NamedTuple

from namesake.errors import NamesakeError
from namesake.items.item import Item
from namesake.models.local.chat import ChatFormat
from namesake.models.local.families import first_position
from namesake.models.local.word_cache import Tokens, WordCache

Layout = Literal["pair", "joined", "likelihood"]


class Request(NamedTuple):
    """One choice of one item. Equal requests have equal scores."""

    tokens: tuple[int, ...]
    segments: tuple[int, ...] = ()  # token types, where the tokeniser gives them
    targets: tuple[int, ...] = ()  # what the last len(targets) positions should predict

    @property
    def prompt(self) -> tuple[int, ...]:
        """The tokens before the first target."""
        return self.tokens[: len(self.tokens) - len(self.targets[1:])]


@dataclass(frozen=True)
class Encoder:
    """Tokenises items for one model.

    The layout `pair` gives an encoder's head two texts, `joined` gives a causal model's head one,
    and `likelihood` scores the choice as a language model's continuation.
    """

    tokenizer: Any
    layout: Layout
    max_length: int
    chat: bool = False
    question_with_choice: bool = False
    seq2seq: bool = False  # the prompt goes to an encoder, and the choice to a decoder

    @cached_property
    def chat_format(self) -> ChatFormat:
        return ChatFormat(self.tokenizer)

    def encode(self, items: Sequence[Item]) -> list[list[Request]]:
        if not items:
            return []
        requests = iter(
            self._continuations(items) if self.layout == "likelihood" else self._texts(items)
        )
        return [[next(requests) for _ in item.choices] for item in items]

    @staticmethod
    def length(requests: Sequence[Request]) -> int:
        return max((len(request.tokens) for request in requests), default=0)

    def prompt(self, item: Item) -> str:
        if item.roles:
            return self._own_prompt(item)
        text = f"Q: {item.stem}\nA:"
        return self._in_chat(item, [{"role": "user", "content": text}]) if self.chat else text

    def continuation(self, choice: str) -> str:
        if self.chat:
            return self.chat_format.leading_spaces + choice
        return choice if self.seq2seq else f" {choice}"

    def replies(self, texts: list[str]) -> list[tuple[int, ...]]:
        """Return a decoder's tokens for texts that start its reply, without the end token."""
        found = self.tokenizer(text_target=texts, split_special_tokens=True)["input_ids"]
        end = self.tokenizer.eos_token_id
        return [tuple(ids[: ids.index(end)] if end in ids else ids) for ids in found]

    def texts(self, item: Item, choice: str) -> tuple[str, ...]:
        """Return the text, or the pair of texts, that a model with a head reads for a choice."""
        pair = item.stem, choice
        if self.question_with_choice:
            pair = item.context, f"{item.question} {choice}".strip()
        return (" ".join(pair).strip(),) if self.layout == "joined" else pair

    def requests(self, inputs: Sequence[tuple[str, ...]]) -> list[Request]:
        """Return a request for each input, which is one text or a pair of texts."""
        runs = (self._words(*zip(*run, strict=True)) for _, run in groupby(inputs, len))
        is_typed = self.layout == "pair"
        return [Request(tokens, types if is_typed else ()) for run in runs for tokens, types in run]

    def read(self, inputs: Sequence[tuple[str, ...]]) -> tuple[list[Request], Any]:
        """Return requests for inputs that are all texts or all pairs, and the tokeniser's batch."""
        batch = self._tokenize(*map(list, zip(*inputs, strict=True)))
        typed = self.layout == "pair" and batch.get("token_type_ids")
        pairs = zip(batch["input_ids"], typed or [()] * len(inputs), strict=True)
        return [Request(tuple(tokens), tuple(types)) for tokens, types in pairs], batch

    def located(self, texts: Sequence[str]) -> Any:
        """Return the tokeniser's encoding of a text or a pair, with each token's offsets."""
        if self.chat:
            return self.tokenizer(*texts, add_special_tokens=False, verbose=False).encodings[0]
        return self._tokenize(*([text] for text in texts)).encodings[0]

    def count_tokens(self, texts: list[str]) -> list[int]:
        return [len(ids) for ids in self.tokenizer(texts, add_special_tokens=False)["input_ids"]]

    def prompt_tokens(self, texts: list[str]) -> list[Tokens]:
        found = [tokens for tokens, _ in self._prompt_words(texts)]
        if self.chat or self.seq2seq:
            return found
        # A tokeniser that closes every text would put its end token between prompt and choice.
        end = self.tokenizer.eos_token_id
        return [ids[:-1] if ids[-1] == end else ids for ids in found]

    @cached_property
    def _words(self) -> WordCache:
        return WordCache(self.tokenizer, self._tokenize)

    @cached_property
    def _prompt_words(self) -> WordCache:
        # A chat template writes its own special tokens.
        tokenize = partial(self.tokenizer, add_special_tokens=False, verbose=False)
        return WordCache(self.tokenizer, tokenize) if self.chat else self._words

    def _own_prompt(self, item: Item) -> str:
        if not self.chat:
            if "assistant" in item.roles:
                raise NamesakeError(f"item {item.id} has a reply, which needs a chat template")
            return item.stem
        return self._in_chat(item, item.messages)

    def _in_chat(self, item: Item, messages: list[dict[str, str]]) -> str:
        try:
            text = self.chat_format.prompt(messages)
        except NamesakeError as error:
            raise NamesakeError(f"item {item.id}: the chat template refuses it: {error}") from error
        if lost := [each["role"] for each in messages if each["content"].strip() not in text]:
            raise NamesakeError(
                f"item {item.id}: the model's chat template leaves out or changes the {lost[0]} "
                "message; move its text to another message"
            )
        return text

    def _texts(self, items: Sequence[Item]) -> list[Request]:
        return self.requests([self.texts(item, c) for item in items for c in item.choices])

    def _continuations(self, items: Sequence[Item]) -> list[Request]:
        prompts = [self.prompt(item) for item in items]
        # As in lm-evaluation-harness, space at the prompt's end is scored with the choice.
        contexts = self.prompt_tokens([p if self.seq2seq else p.rstrip() for p in prompts])
        each = [(index, choice) for index, item in enumerate(items) for choice in item.choices]
        if self.seq2seq:
            replies = self.replies([choice for _, choice in each])
        else:  # tokenised with its prompt's end, since some tokenisers treat a text's start apart
            ends = list(map(self._prompt_words.ending, prompts))
            starts = list(map(len, self.prompt_tokens([end.rstrip() for end in ends])))
            wholes = self.prompt_tokens([ends[i] + self.continuation(c) for i, c in each])
            replies = [w[starts[i] :] for (i, _), w in zip(each, wholes, strict=True)]
        requests = []
        for (index, choice), targets in zip(each, replies, strict=True):
            if not targets:
                raise NamesakeError(f"item {items[index].id}: the choice {choice!r} has no tokens")
            requests.append(Request(contexts[index] + targets[:-1], (), targets))
        return requests

    def _tokenize(self, *texts: list[str], **options: Any) -> Any:
        # "[SEP]" in an item is text. Nothing is cut: callers compare lengths with max_length.
        options |= {"split_special_tokens": True, "truncation": False, "verbose": False}
        return self.tokenizer(*texts, return_attention_mask=False, **options)


def longest_input(config: Any, tokenizer: Any) -> int:
    config = config.get_text_config()
    positions = getattr(config, "max_position_embeddings", None)
    if not positions or positions < 0:
        return int(tokenizer.model_max_length)
    return positions - first_position(config)
