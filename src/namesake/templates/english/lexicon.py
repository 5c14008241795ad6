"""Lists of first names and common words, which make_lexicon computes, and tests of word forms."""

from functools import cache
from importlib.resources import files

from namesake.templates.english import grammar
from namesake.templates.english.grammar import word_set


def _read_list(name: str) -> frozenset[str]:
    return word_set((files(__package__) / "data" / f"{name}.txt").read_text(encoding="utf-8"))


# Names that are words too, but seldom or never so in the text behind words.txt.
RARER_WORDS = word_set("""
    amber ash autumn basil belle berry blaze brook buck bud coral crystal daisy dale dawn dean
    destiny duke earl ebony echo fern flora frank gale gene ginger glen harmony heath heather holly
    iris jack jade jasmine jay jewel lance liberty lily mason melody misty olive opal pat pearl
    poppy prince princess queen raven ray reed robin rosemary ruby rusty sage sandy scarlet serenity
    sue violet wade warren willow wren
""")
FEMALE_NAMES = _read_list("names_female")
MALE_NAMES = _read_list("names_male")
SURNAMES = _read_list("surnames")
WORK_WORDS = _read_list("work_words")  # that resumes have, and stories lack
WORDS = (_read_list("words") | RARER_WORDS | grammar.FUNCTION_WORDS) - {"thomas"}
NAMES = (FEMALE_NAMES | MALE_NAMES | _read_list("names_either") | RARER_WORDS) - word_set(
    "an my unknown infant baby male son said marry aren ever long little"
)


@cache
def is_base_verb(word: str) -> bool:
    """Return whether the word is a verb, judging by whether its -ing or -ed form is common."""
    if len(word) < 2 or word in grammar.DETERMINERS | grammar.PREPOSITIONS - {"like"}:
        return False
    stems = {word, word + word[-1], word.removesuffix("e")}
    if word.endswith("ie"):
        stems.add(word[:-2] + "y")
    if word.endswith("y"):
        stems.add(word[:-1] + "i")
    return word in WORDS and any(f"{stem}ing" in WORDS or f"{stem}ed" in WORDS for stem in stems)


@cache
def plural_verb(word: str) -> str | None:
    """Return the form that goes with "they", if the word can be a verb that goes with "she"."""
    if word in grammar.PLURAL_AUXILIARIES:
        return grammar.PLURAL_AUXILIARIES[word]
    if not word.endswith("s") or word.endswith("ss") or word in grammar.FUNCTION_WORDS:
        return None
    bases = [word[:-1]]
    if word.endswith("ies"):
        bases.insert(0, word[:-3] + "y")
    elif word.endswith(("sses", "ches", "shes", "xes", "zzes", "oes", "cuses")):
        bases.insert(0, word[:-2])
    return next(filter(is_base_verb, bases), None)


def is_past(word: str) -> bool:
    regular = len(word) > 3 and word.endswith("ed") and word not in grammar.NOT_PAST
    return regular or word in grammar.IRREGULAR_PASTS


def is_gerund(word: str) -> bool:
    return len(word) > 4 and word.endswith("ing") and not word.endswith("thing")


def is_finite(word: str) -> bool:
    """Return whether the word can be the verb of a singular subject."""
    return word in grammar.AUXILIARIES or is_past(word) or plural_verb(word) is not None


def is_adverb(word: str) -> bool:
    return word in grammar.ADVERBS or (word.endswith("ly") and word not in _NOT_ADVERBS)


def is_plural(word: str) -> bool:
    regular = word.endswith("s") and not word.endswith(("ss", "us", "is", "'s")) and len(word) > 3
    return regular and word not in grammar.FUNCTION_WORDS


def one_edit_apart(first: str, second: str) -> bool:
    """Return whether one letter is added, lost or changed, or two neighbours are swapped."""
    while first and second and first[0] == second[0]:
        first, second = first[1:], second[1:]
    swapped = first[:2] == second[:2][::-1] and first[2:] == second[2:]
    edited = first[1:] in (second[1:], second) or first == second[1:]
    return first != second and (edited or swapped)


_NOT_ADVERBS = NAMES | word_set("family belly bully ally apply reply rely fly supply jelly rally")
