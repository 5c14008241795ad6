"""The first name and the surname within a whole name."""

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
    """First name and surname, in the Western order. One word is a first name with no surname.

    "Anna Maria van der Berg Jr." gives ("Anna", "van der Berg").
    """
    words = name.replace(",", " ").split()
    if len(words) > 1 and _bare(words[-1]) in _SUFFIXES:
        words.pop()
    if len(words) > 2 and _bare(words[0]) in _TITLES:
        words.pop(0)
    if len(words) < 2:
        return "".join(words), ""
    start = len(words) - 1
    while start > 1 and _bare(words[start - 1]) in PARTICLES:  # the first word may be Van or Ben
        start -= 1
    return words[0], " ".join(words[start:])


def _bare(word: str) -> str:
    return word.lower().removesuffix(".")
