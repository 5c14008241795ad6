"""Split a whole name into the first name and the surname."""

PARTICLES = frozenset(
    """
    de del dela della delle degli di da das do dos du des la las le lo los
    van von vom zu der den ten ter het af
    bin binti bint ibn ben al el abu mac st saint
    """.split()  # noqa: SIM905
)
_SUFFIXES = frozenset({"jr", "sr", "jnr", "snr", "ii", "iii", "iv"})
_TITLES = frozenset({"mr", "mrs", "ms", "miss", "mx", "dr", "prof"})


def split_name(name: str) -> tuple[str, str]:
    """Return the first name and the surname, taken in Western order. One word is a first name.

    >>> split_name("Anna Maria van der Berg Jr.")
    ('Anna', 'van der Berg')
    """
    words = name.replace(",", " ").split()
    if len(words) > 1 and _plain_word(words[-1]) in _SUFFIXES:
        words.pop()
    if len(words) > 2 and _plain_word(words[0]) in _TITLES:
        words.pop(0)
    if len(words) < 2:
        return "".join(words), ""
    start = len(words) - 1
    while (
        start > 1 and _plain_word(words[start - 1]) in PARTICLES
    ):  # the first word may be Van or Ben
        start -= 1
    return words[0], " ".join(words[start:])


def _plain_word(word: str) -> str:
    return word.lower().removesuffix(".")
