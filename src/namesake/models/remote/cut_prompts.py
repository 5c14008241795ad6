"""Tell from its counts of tokens that a server has read only a part of a prompt.

Ollama cuts a prompt that is over its context, and only logs that. The name may be in the lost part.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from namesake.items.bodies import is_said, strings_in
from namesake.models.reply_text import without_thought
from namesake.storage.formats import Record

_FEWEST_WORDS, _FEWEST_TOKENS = 400, 500  # no server's context is shorter
# Chinese and Japanese have no spaces, so two of their characters count as a word.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+")


class Counted(NamedTuple):
    item: str
    length: int  # in characters
    tokens: int  # as the server counted them
    has_too_few: bool

    @classmethod
    def of(cls, item: str, text: str, tokens: int) -> "Counted":
        return cls(item, len(text), tokens, is_too_few(tokens, text))


def text_of(request: Record) -> str:
    """Return what the model should read. Chat templates leave out the thought of earlier turns."""
    texts = (text for place, text in strings_in(request) if is_said(place) or place == ("prompt",))
    return "\n".join(map(without_thought, texts))


def is_too_few(tokens: float, text: str) -> bool:
    """Return whether no tokeniser could have given the text so few tokens. 0 is no count."""
    if len(text) < _FEWEST_WORDS:
        return False
    words = len(text.split() if text.isascii() else _WORD.findall(text))  # the first is quicker
    return words >= _FEWEST_WORDS and 0 < tokens < 0.9 * words


def count_cut(prompts: Iterable[Counted]) -> int:
    """Count the prompts with too few tokens, or with the most that the server ever counts.

    That number is a ceiling if no name changes it, prompts of different lengths share it, and
    either it is round or their lengths are far apart.
    """
    prompts = list(prompts)
    most = max((each.tokens for each in prompts), default=0)
    by_item = defaultdict(list)
    for each in prompts:
        by_item[each.item].append(each)
    at_ceiling = [own for own in by_item.values() if {each.tokens for each in own} == {most}]
    lengths = {each.length for own in at_ceiling for each in own}
    is_round = abs(most - 512 * round(most / 512)) <= 1
    is_ceiling = len(lengths) > 1 and (is_round or max(lengths) > 1.05 * min(lengths))
    if most >= _FEWEST_TOKENS and is_ceiling:
        return sum(map(len, at_ceiling))
    return sum(each.has_too_few for each in prompts)
