"""Change one thing in a conjunct: a number, a name, or a word for its opposite."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from namesake.seeding import derive_seed
from namesake.studies.conjnli.creation.edits import Edit
from namesake.studies.conjnli.creation.syntax import Doc, Span, Token
from namesake.templates.english.lexicon import NAMES

NamePool = dict[str, list[str]]

_NUMBERS = "two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
# "Over 50" is true of 51 as well.
_VAGUE = {"over", "about", "around", "than", "least", "most", "nearly", "approximately", "almost"}
_VAGUE |= {"some", "under", "to", "circa", "roughly", "before", "after", "by", "between"}
_OPPOSITES = {
    "ADJ": "large/small larger/smaller largest/smallest high/low higher/lower highest/lowest "
    "long/short longer/shorter longest/shortest old/new oldest/newest early/late good/bad "
    "best/worst northern/southern eastern/western upper/lower major/minor public/private "
    "male/female black/white positive/negative successful/unsuccessful popular/unpopular "
    "professional/amateur urban/rural ancient/modern strong/weak hot/cold wet/dry rich/poor "
    "common/rare legal/illegal official/unofficial permanent/temporary internal/external "
    "domestic/foreign natural/artificial wide/narrow heavy/light active/inactive cheap/expensive",
    "VERB": "won/lost wins/loses winning/losing opened/closed bought/sold increased/decreased "
    "accepted/rejected supported/opposed praised/criticized includes/excludes imports/exports",
    "ADV": "often/rarely usually/seldom directly/indirectly officially/unofficially quickly/slowly",
}
_OPPOSITE = {
    (kind, word): other
    for kind, pairs in _OPPOSITES.items()
    for pair in pairs.split()
    for word, other in (pair.split("/"), pair.split("/")[::-1])
}


def name_pool(sentences: Iterable[Doc]) -> NamePool:
    """Collect the text's people and places, so that a name is replaced by one of its own sort."""
    pool = defaultdict(set)
    for sentence in sentences:
        for name in sentence.ents:
            if sort := _sort_of(name):
                pool[sort].add(name.text)
    return {sort: sorted(names) for sort, names in pool.items()}


def replacements(conjunct: Span, pool: NamePool, seed: int) -> Iterator[Edit]:
    text = conjunct.doc.text
    for name in conjunct.ents:
        names = pool.get(sort, []) if (sort := _sort_of(name)) else []
        first = derive_seed(seed, "name", text, name.start)
        drawn = (names[(first + step) % len(names)] for step in range(len(names)))
        unrelated = (n for n in drawn if not any(part in text for part in n.split()))
        if other := next(unrelated, None):
            yield Edit(name.start_char, name.end_char, other)
    for token in conjunct:
        other = _other_number(token) or _OPPOSITE.get((token.pos_, token.text))
        is_whole = not re.search(
            r"[-/\u2013:]", text[max(token.idx - 1, 0) : token.idx + len(token) + 1]
        )
        if other and is_whole and not re.search(rf"\b{other}\b", text):
            yield Edit(token.idx, token.idx + len(token), other)


def _sort_of(name: Span) -> str | None:
    doc = name.doc
    neighbours = [doc[i] for i in (name.start - 1, name.end) if 0 <= i < len(doc)]
    is_plain = all(token.tag_ == "NNP" and token.is_title and token.is_alpha for token in name)
    is_part = any(t.pos_ in ("PROPN", "DET") or t.text in '-"' for t in neighbours)
    if not is_plain or is_part or name.root.dep_ in ("compound", "nmod", "amod"):
        return None
    # The recogniser's label alone is wrong too often.
    is_place = name.label_ == "GPE" and name.root.head.lower_ in ("in", "near", "from")
    is_person = name.label_ == "PERSON" and len(name) == 2 and name[0].lower_ in NAMES
    return name.label_ if is_place or is_person else None


def _other_number(token: Token) -> str | None:
    before = token.doc[max(token.i - 2, 0) : token.i]
    if token.pos_ != "NUM" or any(word.lower_ in _VAGUE for word in before):
        return None
    if token.text in _NUMBERS[:-1]:
        return _NUMBERS[_NUMBERS.index(token.text) + 1]
    if not re.fullmatch(r"[1-9][0-9]{0,3}", token.text) or token.text == "1":
        return None
    value = int(token.text)
    return str(value - 1 if 28 <= value <= 31 else value + 1)  # a day must stay within its month
