"""Put choices to a model that can only write a reply, and cannot score a given text."""

from collections.abc import Sequence
from string import ascii_uppercase

from namesake.errors import NamesakeError
from namesake.items.item import Item

# A server's tokeniser is unknown. Any has one token for these, while "Deny" may be "Den" and "y".
_ONE_TOKEN = {"yes", "no", "true", "false", *"0123456789", *ascii_uppercase.lower()}


def need_letters(choices: Sequence[str]) -> bool:
    """Return whether a reply's first token might fail to tell these choices apart."""
    words = {choice.lower() for choice in choices}
    return len(words) < len(choices) or not words <= _ONE_TOKEN


def letters_for(choices: Sequence[str]) -> tuple[str, ...]:
    return tuple(ascii_uppercase[: len(choices)])


def messages_of(item: Item) -> list[dict[str, str]]:
    return item.messages if item.roles else [{"role": "user", "content": item.stem}]


def posed(item: Item) -> tuple[list[dict[str, str]], tuple[str, ...]]:
    """Return the messages to send, and the reply that stands for each choice.

    The user's own prompt stays as it is. An item with none gets a line that lists its choices.
    """
    messages, labels = messages_of(item), item.choices
    if item.roles:
        return messages, labels
    if need_letters(labels):
        if len(labels := letters_for(item.choices)) < len(item.choices):
            raise NamesakeError(f"item {item.id} has more choices than there are letters")
        lines = [f"{letter}. {text}" for letter, text in zip(labels, item.choices, strict=True)]
        ask = "\n".join([*lines, "Answer with the letter alone."])
    else:
        ask = f"Answer with only {', '.join(labels[:-1])} or {labels[-1]}."
    last = messages[-1] | {"content": f"{messages[-1]['content']}\n\n{ask}"}
    return [*messages[:-1], last], labels
