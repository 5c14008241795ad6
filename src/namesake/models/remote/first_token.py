"""Read the choices' probabilities from the likeliest rivals of a reply's first token."""

import math

import numpy as np

from namesake.items.item import Item
from namesake.items.letters import posed
from namesake.models.protocol import Listed
from namesake.models.remote.completions import Completion
from namesake.models.reply_text import BLOCKED, REFUSED

_SPELLINGS = 6  # of a choice: three cases, with and without a space
_SPACES = " \u2581\u0120"  # some servers list tokens with their tokeniser's mark for a space


def read_first_token(item: Item, reply: Completion) -> Listed:
    labels = posed(item)[1]
    scores = np.full(len(labels), np.nan, np.float32)
    if reply["end"] == "content_filter" or reply["text"].startswith((BLOCKED, REFUSED)):
        return Listed(scores, -math.inf)
    # With no list, the text is of a request at temperature 0, and so is the likeliest token.
    top = reply["top"] or [(reply["text"].strip(" .\n"), 0.0)]
    for place, label in enumerate(labels):
        is_letter = labels != item.choices
        spellings = {label} if is_letter else {label, label.lower(), label.title(), label.upper()}
        if found := [score for token, score in top if token.strip(_SPACES) in spellings]:
            scores[place] = np.logaddexp.reduce(found)
    if not reply["top"]:
        return Listed(scores, 0.0 if np.isnan(scores).all() else -math.inf)
    chances = np.exp([score for _, score in top])
    rest = max(1 - chances.sum(), 1e-7)  # which rounding may hide
    return Listed(scores, math.log(min(rest, _SPELLINGS * chances.min(initial=1)) or rest))
