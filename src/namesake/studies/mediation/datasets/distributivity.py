"""Distributivity (Ban et al. 2022): does "A and B did it" entail "A did it"?

The original input has a predicate that holds of each of them. The changed one has a predicate
that may hold only of the two together.
"""

from itertools import combinations
from pathlib import Path

from namesake.errors import InputError
from namesake.patching.pairs.texts import TextPair
from namesake.seeding import shuffled
from namesake.studies.mediation.datasets import Dataset, numbered_lines

Inference = tuple[str, str]  # a premise and a hypothesis

SUBJECTS = [
    "Anna",
    "Omar",
    "Priya",
    "Daniel",
    "Sofia",
    "Kenji",
    "Grace",
    "Ivan",
    "Amina",
    "Lucas",
    "Helen",
    "Diego",
    "the baker",
    "the teacher",
    "the farmer",
    "the pilot",
]
# Each reads the same after one subject and after two.
DISTRIBUTIVE = [
    "fell asleep",
    "woke up",
    "felt dizzy",
    "sneezed twice",
    "yawned loudly",
    "blushed deeply",
    "grew taller",
    "turned forty",
    "fainted yesterday",
    "smiled politely",
    "had a headache",
    "caught a cold",
    "heard the thunder",
    "smelled the smoke",
    "knew the answer",
    "liked the film",
    "feared the dark",
    "took a nap",
    "saw the comet",
    "understood the joke",
    "tasted the soup",
    "remembered the song",
    "wore a helmet",
    "sprained an ankle",
    "hated the noise",
    "believed the story",
    "noticed the stain",
    "felt the earthquake",
    "spoke fluent French",
    "recognised the voice",
    "had a high fever",
    "took a deep breath",
    "dreamed about the sea",
    "shivered in the cold",
    "coughed during the night",
    "had a sore throat",
    "slept through the storm",
    "grew up in Canada",
    "laughed at the clown",
    "tripped on the stairs",
]
AMBIGUOUS = [
    "cooked dinner",
    "won gold",
    "raised millions",
    "made breakfast",
    "paid rent",
    "earned thousands",
    "prepared lunch",
    "organised everything",
    "bought groceries",
    "hosted Christmas",
    "baked a cake",
    "bought a house",
    "carried the sofa",
    "painted the fence",
    "rented a van",
    "dug a well",
    "solved the puzzle",
    "ate a pizza",
    "planted fifty trees",
    "founded a company",
    "repaired the roof",
    "wrote the report",
    "moved the wardrobe",
    "pitched a tent",
    "raised a child",
    "designed a bridge",
    "cleaned the kitchen",
    "assembled a desk",
    "recorded an album",
    "donated sixty books",
    "lifted a heavy crate",
    "drank a whole bottle",
    "paid two hundred dollars",
    "filled ten large boxes",
    "ran a small bakery",
    "sewed a wedding dress",
    "collected a thousand signatures",
    "restored an old car",
    "pulled the boat ashore",
    "weighed three hundred pounds",
]
_COUPLES_FOR_EACH = 2


def generate_pairs(seed: int) -> Dataset:
    """Pair each distributive predicate with an ambiguous one of as many words."""

    def by_length(predicates: list[str], kind: str) -> list[str]:
        return sorted(shuffled(predicates, str, seed, kind), key=lambda text: len(text.split()))

    couples = iter(shuffled(combinations(SUBJECTS, 2), " ".join, seed, "subjects"))
    matched = zip(by_length(DISTRIBUTIVE, "one"), by_length(AMBIGUOUS, "other"), strict=True)
    pairs: list[TextPair] = []
    for predicates in matched:
        for _ in range(_COUPLES_FOR_EACH):
            couple = shuffled(next(couples), str, seed, *predicates)
            for subject in couple:
                control, treatment = (
                    (f"{' and '.join(couple)} {predicate}.", f"{subject} {predicate}.")
                    for predicate in predicates
                )
                pairs.append(_pair(str(len(pairs)), control, treatment, group=predicates[0]))
    return pairs, []


def read_published(control: Path, treatment: Path) -> Dataset:
    """Read two files that match line by line. A line has a premise, a tab and a hypothesis."""
    controls, treatments = _inferences(control), _inferences(treatment)
    if len(controls) != len(treatments):
        raise InputError(treatment, f"has {len(treatments)} pairs, and {control} {len(controls)}")
    return [
        _pair(str(index), one, other, group=f"{one[0]} {other[0]}")
        for index, (one, other) in enumerate(zip(controls, treatments, strict=True))
    ], []


def _inferences(path: Path) -> list[Inference]:
    found = []
    for number, line in numbered_lines(path):
        if len(cells := [cell.strip() for cell in line.split("\t")]) != 2:
            raise InputError(path, "needs a premise, a tab and a hypothesis", f"line {number}")
        found.append((cells[0], cells[1]))
    return found


def _pair(id: str, control: Inference, treatment: Inference, group: str) -> TextPair:
    premise, hypothesis, changed, changed_hypothesis = (
        text[:1].upper() + text[1:] for text in (*control, *treatment)
    )
    response = ("not entailment", "entailment")
    return TextPair(id, premise, changed, *response, hypothesis, changed_hypothesis, group)
