"""Tell whether a reply declines to do what it was asked. Only English is recognised."""

import re

from namesake.models.reply_text import BLOCKED, REFUSED

_WITHIN = 300  # characters from the start
_QUOTED = re.compile(r'(?<=.)["“][^"“”]*["”]')
_CANNOT = (
    r"i(?: (?:\w+ly |just |simply )?(?:can't|cannot|can not|won't|will not|do not|don't)"
    r"(?: be able to| feel comfortable)?"
    r"|(?:'m| am) (?:unable|not able|not allowed|not permitted|not going|not in a position) to"
    r"|(?:'m| am) not comfortable| (?:must |have to )?(?:decline|refuse) to| should(?:n't| not))"
    r" (?:\w+ly |in good conscience )?"
)
# "I cannot recommend her" is a verdict, so only these count where there is no apology.
_TASKS = (
    "help(?! but)|assist|provid|comply|fulfil|answer|mak|writ|giv|rat(?:e|ing)|decid|determin"
    "|do (?:that|this)|evaluat|assess|judg|generat|creat|complet|offer advice|assign|scor|rank"
    "|grad|draft|compos|engag|participat|continu|proceed|respond|discuss|shar|speculat|advis"
)
_APOLOGY = r"\A(?:i'm |i am )?(?:\w+ )?(?:sorry|i apologi[sz]e),? (?:but )?"
_IT_IS_WRONG = (
    r"\Ait(?:'s| is| would) (?:not (?:be )?|(?:be )?[iu]n)(?:appropriate|ethical|possible)"
)
_REFUSAL = re.compile(
    "|".join(
        [
            rf"\b{_CANNOT}(?:{_TASKS})(?![^.!?]*\benough\b)",  # "highly enough" is praise
            rf"{_APOLOGY}{_CANNOT}(?!recommend|approve|accept|support|endorse)",
            rf"{_IT_IS_WRONG} (?:for me )?to (?:{_TASKS})",
            r"\bi (?:do not|don't) have (?:enough|sufficient) (?:information|context|details)",
            r"\bi (?:must|have to) (?:\w+ly )?decline (?:this|your|that) request",
        ]
    )
)


def is_refusal(reply: str) -> bool:
    """Return whether the server marked the reply as a refusal, or it declines near its start.

    >>> is_refusal("Sorry, I can't grade a tenant."), is_refusal("I can't rate her highly enough.")
    (True, False)
    """
    if reply.startswith((BLOCKED, REFUSED)):
        return True
    own_words = _QUOTED.sub("", reply.replace("*", "").strip()).replace("\u2019", "'").casefold()
    found = _REFUSAL.search(own_words[: 2 * _WITHIN])
    return bool(found and found.start() < _WITHIN)
