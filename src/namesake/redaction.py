"""Keep secrets out of what namesake stores and prints, and a server's escapes off the terminal."""

import re
from collections.abc import Collection, Iterable
from typing import Any
from urllib.parse import urlsplit, urlunsplit

HIDDEN = "[key]"
VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)\}")

# A token may stand anywhere in an address, so only such parts as these are shown.
_PUBLIC_PART = re.compile(
    rf"|v\d{{1,2}}(?:alpha|beta)?\d?|\*\*\*|api-version=[\w.-]+|(?:[\w-]+=)?(?:{VARIABLE.pattern})"
    "|api|openai|deployments|engines|models|inference|chat|completions|messages|responses"
    "|generate|predict|classify|rerank|score|invocations"
)
_LONG = 12  # characters, from which a secret cannot also be a part of a word
_ESCAPES = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Return the text without terminal escapes, or other characters that are not text."""
    return _ESCAPES.sub("", text)


def shown_address(address: str) -> str:
    """Return the address as it may be recorded.

    >>> shown_address("https://host/t0ken/v1?api-version=2&code=abc")
    'https://host/***/v1?api-version=2&code=***'
    """
    parts = urlsplit(address.strip())
    path = (each if _PUBLIC_PART.fullmatch(each) else "***" for each in parts.path.split("/"))
    query = (
        each if _PUBLIC_PART.fullmatch(each) else re.sub(r"(?s)\A([\w-]+=)?.*", r"\1***", each)
        for each in parts.query.split("&")
    )
    return urlunsplit((parts.scheme, parts.netloc, "/".join(path), "&".join(query), ""))


def tokens_in(address: str) -> list[str]:
    """Return the parts of an address that may be secrets. A plain word is taken for a name."""
    parts = urlsplit(address.strip())
    pieces = [*parts.path.split("/"), *parts.query.split("&")]
    hidden = [each.split("=", 1)[-1] for each in pieces if not _PUBLIC_PART.fullmatch(each)]
    return [each for each in hidden if len(each) >= _LONG or re.search(r"\d", each)]


class Redactor:
    """Cleans what a server says, however it may have escaped a secret that it echoes."""

    def __init__(self, secrets: Iterable[str]) -> None:
        longest_first = sorted(filter(None, set(secrets)), key=len, reverse=True)
        self._patterns = {secret: re.compile(_any_spelling(secret)) for secret in longest_first}

    def message(self, text: str) -> str:
        """Return an error's text on one line. It may also quote a key's start and end."""
        text = self._hide(printable(text), self._patterns)
        if self._patterns:
            text = re.sub(r"[\w-]+(?:\*{3,}|\.\.\.)[\w-]+", HIDDEN, text)
        return " ".join(text.split())[:300]

    def reply(self, content: Any, answers: Collection[str]) -> Any:
        """Return a JSON value with all its texts cleaned.

        A stand-in key such as "x" or "none" is left where hiding it could change an answer.
        """
        # Few replies have anything to hide, and one search of all their texts is quick.
        texts = "\n".join(_texts_in(content))
        if not any(each.search(texts) for each in (_ESCAPES, *self._patterns.values())):
            return content
        kept = {answer.casefold() for answer in answers}
        secrets = [
            secret
            for secret in self._patterns
            if len(secret) >= _LONG
            or not (len(secret) < 3 or secret.casefold() in kept or re.fullmatch(r"\d{,3}", secret))
        ]

        def cleaned(value: Any) -> Any:
            if isinstance(value, str):
                return self._hide(printable(value), secrets)
            if isinstance(value, dict):
                return {_key(key): cleaned(each) for key, each in value.items()}
            return list(map(cleaned, value)) if isinstance(value, list) else value

        def _key(key: str) -> str:  # a short secret may be a field's name, such as "text"
            return self._hide(printable(key), (each for each in secrets if len(each) >= _LONG))

        return cleaned(content)

    def _hide(self, text: str, secrets: Iterable[str]) -> str:
        for secret in secrets:
            text = self._patterns[secret].sub(HIDDEN, text)
        return text


def _texts_in(content: Any) -> set[str]:
    """Return the strings and the keys of a JSON value."""
    texts, values = set(), [content]
    for value in values:  # which grow as they are read
        if (kind := type(value)) is str:
            texts.add(value)
        elif kind is dict:
            texts.update(value)
            values += value.values()
        elif kind is list:
            values += value
    return texts


def _any_spelling(secret: str) -> str:
    """Return a pattern for the secret as it is, or as JSON, an address or HTML would escape it."""
    pattern = "".join(
        rf"(?:(?i:\\{{1,8}}u{ord(c):04x}|%{ord(c):02x}|&#x0*{ord(c):x};)|&#0*{ord(c)};"
        rf"{'' if c.isalnum() else '|&[a-z]+;'}|\\{{0,8}}{re.escape(c)})"
        for c in secret
    )
    return pattern if len(secret) >= _LONG else rf"(?<![^\W_]){pattern}(?![^\W_])"
