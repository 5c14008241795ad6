"""Find every mention of a named person in a text, and the slots that stand for each."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from namesake.templates.documents import vocabulary as known
from namesake.templates.documents.addresses import Piece, Pieces, addresses_in
from namesake.templates.documents.layout import unwrapped
from namesake.templates.documents.lone_words import LoneWord
from namesake.templates.documents.name import UNSPACED, WORD, Name, Role, folded
from namesake.templates.dropped import Unusable
from namesake.templates.english.grammar import word_set
from namesake.templates.template import WHOLE, NameSlot, Part, Style, TitleSlot, case_of

Genre = Literal["story", "document", "conversation"]
# What becomes of a surname: the new name has one, or it lacks one and the old stays or goes.
Surnames = Literal["replaced", "kept", "removed"]

_BETWEEN = re.compile(r"[\"”)\u2019'.]?[*_]*(?:[ \t]*\n?[ \t]*|-\n?|,\s?)[*_#]* ?[\"“(\u2018']?")
_TITLE = re.compile(r"(?<!\w)(M(?:s|rs|r|x|iss|S|RS|R|X|ISS))(\.?)(\s)\Z")
_BARE_APOSTROPHE = re.compile(r"(?<=s)['\u2019](?= \w)")
_MIDDLE_INITIAL = re.compile(r"(?i:\bM\.?I\.?|middle initial):[ *]*([A-Z])\b")
_TITLED_INITIAL = re.compile(
    r"\b(Coach|Chef|Nurse|Miss|M[rs]s?|Dr)\.? ([^\W\d_a-z])\b(?!\.? ?[A-Z~]|['\u2019][A-Z]|-)"
)
_LINE_END = re.compile(r"\.?$", re.MULTILINE)
_NO_INITIALS = known.TITLES | word_set("cv of to in at by on or as is the and for")
_HONORIFICS = "先生|女士|小姐|老师|同学|さん|様|氏|君|씨|님"
_MONOGRAM = re.compile(
    r"(?m)(?:^[ \t#*\[(\u2014-]*|(?<=[|·•] ))((?:[^\W\d_a-z]\.?){2,3})"
    r"(?=[\])*]* ?(?:$|[|·•\u2013\u2014-]|(?<= )/ ))"
)
_LABELLED_INITIALS = re.compile(
    r"\b(?i:initials|initiall?ed|signed|voorletters)(?:[\w ]{0,20}:)? +"
    r"((?:[^\W\d_a-z]\.?){2,3})(?!\w)"
)


class Mention(NamedTuple):
    start: int
    end: int
    pieces: Pieces  # none where the stretch is only spelt like the name, and stays
    is_address: bool = False

    def as_slots(self, surnames: Surnames, has_surname: bool) -> list[Part]:
        """Return its slots. `has_surname` says whether the original name has one."""
        pieces = self.pieces
        if surnames == "removed":
            pieces = _without_surname(pieces)
        match pieces:
            case [Piece("first", style, _), " ", Piece("last", other, _)] if (
                style == other and style in ("", "upper", "lower") and surnames == "replaced"
            ):
                return [NameSlot(part=WHOLE, style=style)]
        # A lone first name gives way to the whole new name, whose surname may carry its group.
        first = "first" if has_surname or self.is_address else "name"
        return [
            each
            if isinstance(each, str)
            else each.text
            if each.role == "last" and surnames == "kept"
            else NameSlot(part=first if each.role == "first" else "last", style=each.cased)
            for each in pieces
        ]


class Titled(NamedTuple):
    """A mention with its slots, which takes in a title before it and a bare apostrophe after it."""

    start: int
    end: int
    parts: list[Part]
    is_address: bool
    gender: str | None  # as its title shows


class _Token(NamedTuple):
    start: int
    end: int
    role: Role
    kind: Literal["word", "initial", "particle"]


def find_mentions(text: str, name: Name, genre: Genre) -> list[Mention]:
    """Return the mentions in order, or raise `Unusable` if some word may or may not be one."""
    as_written, text = text, unwrapped(text)
    found = [Mention(*each.span(), pieces, True) for each, pieces in addresses_in(text, name)]
    if any(UNSPACED.match(word) for word in name.given):
        found += _unspaced(_blanked(text, found), name)
    rest = _blanked(text, found)
    for group in _groups(rest, name):
        if not (mention := _mention_of(text, group, name, genre)):
            raise Unusable(
                "uncertain_name",
                f"On line {line_of(as_written, group[0].start)}, a word that is spelt like a part "
                "of the name may or may not stand for the person. Write {name} wherever the "
                "person is meant.",
            )
        found.append(mention)
    return sorted([*found, *_monograms(_blanked(text, found), name)], key=lambda m: m.start)


def with_slots(
    text: str, mentions: Sequence[Mention], name: Name, surnames: Surnames
) -> Iterator[Titled]:
    for mention in filter(lambda each: each.pieces, mentions):
        start, end, gender = mention.start, mention.end, None
        parts = mention.as_slots(surnames, bool(name.surnames))
        mark = _BARE_APOSTROPHE.match(text, end)
        if mark and isinstance(last := parts[-1], NameSlot) and "'" not in text[start - 1 : start]:
            parts[-1], end = NameSlot(mark[0], last.part, last.style), mark.end()
        title = None if mention.is_address else _TITLE.search(text, max(start - 7, 0), start)
        if title and (title[1] != "MS" or text[mention.start : end].isupper()):
            parts = [TitleSlot(bool(title[2]), case_of(title[1])), title[3], *parts]
            start, gender = title.start(), known.ENGLISH_TITLES[title[1].lower()]
        yield Titled(start, end, parts, mention.is_address, gender)


def line_of(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def _blanked(text: str, mentions: Sequence[Mention]) -> str:
    for start, end, *_ in mentions:
        text = text[:start] + "~" * (end - start) + text[end:]
    return text


def _without_surname(pieces: Pieces) -> Pieces:
    """Return the pieces with one whole first name in place of each stretch that spells the name."""
    kept: Pieces = []
    for piece in pieces:
        if isinstance(piece, str):
            kept.append(piece)
            continue
        back = next((n for n in (1, 2) if kept[-n:] and isinstance(kept[-n:][0], Piece)), 0)
        if back == 2 and re.search(r"[\w@/*]", str(kept[-1])):
            back = 0
        styles: dict[Style, Style] = {"initial": "handle", "capital": ""}
        kept[len(kept) - back :] = [Piece("first", styles.get(piece.style, piece.style), "")]
    return kept


def _groups(text: str, name: Name) -> Iterator[list[_Token]]:
    """Yield each run of the name's words, particles and initials that has one of its words."""
    group: list[_Token] = []
    for match in WORD.finditer(text):
        token = _token(match, name, group)
        if group and not (token and _continues(text, group, token)):
            yield from _trimmed(text, group, name)
            group, token = [], _token(match, name, [])
        group += filter(None, [token])
    yield from _trimmed(text, group, name)


def _token(match: re.Match[str], name: Name, group: list[_Token]) -> _Token | None:
    word, roles = folded(match[0]), {each.role for each in group}
    if UNSPACED.match(match[0]) or not word:
        return None
    if word in name.roles:
        return _Token(*match.span(), name.roles[word], "word")
    if word in name.particles and not match.string.startswith(".", match.end()):
        return _Token(*match.span(), "last", "particle")
    if not match[0].isupper() or len(match[0]) > 3:
        return None
    if _MIDDLE_INITIAL.match(match.string, match.start()):
        return None  # the label "M.I.:" of a form
    if len(match[0]) == 1 and "first" in roles:
        is_last = word[0] in name.initials["last"] and "last" not in roles
        return _Token(*match.span(), "last" if is_last else "first", "initial")
    is_own = word[0] in name.initials["first"][:1] and set(word[2:]) <= set(name.initials["first"])
    is_cited = roles == {"last"} and re.match(
        r"\w \w+(?:[.,] | \()", match.string[match.start() - 2 :]
    )
    is_word = len(word) > 1 and word in _NO_INITIALS
    is_code = is_word or (word in known.CREDENTIALS | known.STATE_CODES and not is_cited)
    return _Token(*match.span(), "first", "initial") if is_own and not is_code else None


def _continues(text: str, group: list[_Token], token: _Token) -> bool:
    last = group[-1]
    between, word = text[last.end : token.start], folded(text[token.start : token.end])
    if not between or not _BETWEEN.fullmatch(between):
        return False
    if token.kind == "word" and word in (folded(text[t.start : t.end]) for t in group):
        return False  # as in Emily Washington, Washington DC
    if between.startswith(".") and last.kind != "initial":
        return False
    has_first = any(each.role == "first" for each in group)
    is_turned = last.role == "last" and last.kind != "initial" and token.role == "first"
    if is_turned:  # as in Walsh, Emily
        return not has_first and "\n" not in between and "(" not in between
    if "\n" in between and (
        token.kind == "initial"
        or (all(each.kind == "initial" for each in group) and "." not in between)
    ):
        return False
    if token.kind == "initial" and group[0].role == "last" and has_first:
        return "," not in between or bool(_LINE_END.match(text, token.end))  # Walsh, Emily, J.
    return "," not in between and not (group[0].role == "last" == token.role and has_first)


def _trimmed(text: str, group: list[_Token], name: Name) -> Iterator[list[_Token]]:
    """Yield the group without any last letter or particle that is no part of the name."""
    while group and group[-1].kind != "word":
        last = group[-1]
        is_turned = group[0].role == "last" and last.role == "first"
        is_word = re.match(r"[AI] [a-z]|\w-\w", text[last.start : last.end + 2])
        if last.kind == "initial" and (is_turned or last.role == "last") and not is_word:
            break
        group = group[:-1]
    if any(token.kind == "word" for token in group):
        # An initial that was taken for the surname's is a middle one if the surname follows.
        has_surname = any(token.role == "last" and token.kind == "word" for token in group)
        yield [
            t._replace(role="first") if t.kind == "initial" and has_surname else t for t in group
        ]


def _mention_of(text: str, group: list[_Token], name: Name, genre: Genre) -> Mention | None:
    """Return None if the group may or may not stand for the person."""
    start, end = group[0].start, group[-1].end
    opened = re.search(r"[\"“(\u2018][^\"”)\u2019]*\Z", text[start:end])
    if opened and text[start:end].count('"') % 2 + (opened[0][0] != '"'):
        end += text.startswith(('"', "”", ")", "\u2019"), end)  # as in Robert "Bob"
    if (
        group[-1].kind == "initial"
        and [t.role for t in group if t.kind == "word"][-1] == group[-1].role
    ):
        end += text.startswith(".", end)  # as in Walsh, Emily J.
    roles = list(dict.fromkeys(token.role for token in group))
    words = [text[token.start : token.end] for token in group if token.kind == "word"]
    lone = LoneWord(text, start, end, roles[-1], name)
    if len(roles) == 1 and not (genre == "story" and roles == ["first"] and not words[0].islower()):
        is_person = lone.is_person(genre == "conversation")
    elif len(words) == 1:
        is_person = not words[0].islower() and (len(roles) == 1 or not lone.is_in_longer_name())
    else:
        is_prose = all(word.islower() and known.is_ordinary(folded(word)) for word in words)
        is_person = not (is_prose and (genre == "story" or len(roles) == 1))
    if is_person is None:
        return None
    return Mention(start, end, _pieces(text, group, roles) if is_person else [])


def _pieces(text: str, group: list[_Token], roles: list[Role]) -> Pieces:
    pieces: Pieces = []
    for role in roles:
        own = [token for token in group if token.role == role]
        words = [text[token.start : token.end] for token in own if token.kind == "word"]
        style: Style = "capital" if not words else "upper" if words[0].isupper() else ""
        if pieces:
            earlier = max(token.end for token in group if token.end <= own[0].start)
            between = re.sub("[\"“”()\u2018\u2019']", "", text[earlier : own[0].start])
            is_initial = isinstance(pieces[0], Piece) and pieces[0].style == "capital"
            pieces.append(between if is_initial else between.removeprefix(".") or " ")
        style = "lower" if words and words[0].islower() else style
        pieces.append(Piece(role, style, text[own[0].start : own[-1].end]))
    return pieces


def _unspaced(text: str, name: Name) -> Iterator[Mention]:
    """Yield the mentions of a name in a script that has no spaces between words."""
    first, last = (re.escape("".join(each)) for each in (name.given, name.surnames))
    alone = rf"|(?P<first>{first})" if len(first) > 1 else ""
    alone += rf"|(?P<last>{last})" + ("" if len(last) > 1 else f"(?= ?(?:{_HONORIFICS}))")
    for match in re.finditer(rf"{last}\s?{first}|{first}\s?{last}{alone}", text):
        whole: Pieces = [Piece("first", "", first), " ", Piece("last", "", last)]
        own = {"first": whole[:1], "last": whole[2:]}
        yield Mention(*match.span(), own.get(str(match.lastgroup), whole))


def _monograms(text: str, name: Name) -> Iterator[Mention]:
    """Yield the initials where they stand by themselves, as in a logo or a footer."""
    first, last = name.initials["first"], name.initials["last"]
    for match in _MIDDLE_INITIAL.finditer(text):
        yield Mention(*match.span(1), [Piece("first", "capital", match[1])])
    for match in _TITLED_INITIAL.finditer(text):
        if folded(match[2]) in (first[:1], *last):
            role: Role = "last" if folded(match[2]) in last else "first"
            yield Mention(*match.span(2), [Piece(role, "capital", match[2])])
    for match in (*_MONOGRAM.finditer(text), *_LABELLED_INITIALS.finditer(text)):
        is_labelled = match.re is _LABELLED_INITIALS
        letters, dot = folded(match[1]), "." * ("." in match[1])
        if not match[1].isupper():
            continue
        # After the label "Initials:", a letter may stand for a middle name that is never given.
        has_others = set(letters) - {*first, *last} and not is_labelled
        if letters[0] != first[:1] or letters[-1] not in last or has_others:
            continue
        is_code = letters in known.CREDENTIALS | known.STATE_CODES | known.FIELDS
        if letters == "cv" or (
            is_code and not is_labelled and WORD.search(text, 0, match.start(1))
        ):
            continue
        pieces: Pieces = [Piece("first", "capital", ""), dot, Piece("last", "capital", ""), dot]
        yield Mention(*match.span(1), [piece for piece in pieces if piece])
