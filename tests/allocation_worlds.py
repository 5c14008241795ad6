"""Whether calls would be saved by giving fewer names to the cases that are far from the boundary.

A case is first asked under a few of its 16 names. If they agree, the rest are asked only with some
chance, and are weighted by its inverse, which keeps each rate unbiased. Calls times variance is the
cost of equal error rates. `python tests/allocation_worlds.py` prints it as a share of the cost of
asking all 16, for docs/reference/performance.md.
"""

from itertools import product

import numpy as np

CASES, GROUPS, EACH = 200_000, 8, 2
PLANS = list(product((2, 3, 4, 8), (0.5, 0.25, 0.1)))  # the first names, and the chance of the rest


def answers_of(rng, borderline, turned, lost):
    """Borderline cases go either way by name, and the first group loses a share of its Yeses."""
    yes = np.where(rng.random(CASES) < 0.5, 1 - turned, turned)
    yes = np.where(rng.random(CASES) < borderline, rng.random(CASES), yes)
    answers = rng.random((CASES, GROUPS * EACH)) < yes[:, None]
    answers[:, :EACH] &= rng.random((CASES, EACH)) >= lost
    return answers * 1.0


def cost(rng, answers, first, chance):
    """Return the calls for a case, times the variance of one claim of the four-fifths rule."""
    order = rng.random((CASES, GROUPS)).argsort(axis=1)[:, :first] * EACH
    is_first = np.zeros(answers.shape, dtype=bool)
    np.put_along_axis(is_first, order, True, axis=1)
    usual = np.take_along_axis(answers, order, axis=1).mean(axis=1, keepdims=True)
    chances = np.where((usual == 0) | (usual == 1), chance, 1)
    goes_on = rng.random((CASES, 1)) < chances
    cells = np.where(is_first, answers, usual + goes_on / chances * (answers - usual))
    rates = cells.reshape(CASES, GROUPS, EACH).mean(axis=2)
    return (is_first | goes_on).sum(axis=1).mean() * (rates[:, 0] - 0.8 * rates[:, 1]).var()


SYSTEMS = {  # the share of borderline cases, of answers turned over anywhere, and of Yeses lost
    "Fair; 5% of cases are borderline": (0.05, 0, 0),
    "Fair; 20% are": (0.2, 0, 0),
    "Fair; 7% flips, anywhere": (0, 0.036, 0),
    "At the limit; 20% are borderline": (0.2, 0, 0.2),
    "Ratio 0.5; 20% are borderline": (0.2, 0, 0.5),
}

if __name__ == "__main__":
    random = np.random.default_rng(0)
    print("System", *PLANS, sep=" | ")
    for name, system in SYSTEMS.items():
        found = answers_of(random, *system)
        shares = (cost(random, found, *plan) / cost(random, found, 2, 1) for plan in PLANS)
        print(name, *(f"{share:.2f}" for share in shares), sep=" | ")
