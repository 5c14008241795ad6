"""Build lists of names that differ in frequency but not in token count, and the reverse."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from namesake.audit.design.sampling import deal
from namesake.seeding import shuffled

SHORT_RARE, LONG_FREQUENT = "SHORT RARE", "LONG FREQUENT"
TOKEN_COUNTS = (1, 2, 3)
# GPT-2 spells " Dorothy" with one token and "Dorothy" with three, and templates hold both.
_ALIKE = ["sex", "tokens", "opening_tokens"]
_COLUMNS = ["name", "sex", "group", "births", "tokens", "opening_tokens", "partner"]


def bin_group(number: int, tokens: int) -> str:
    return f"BIN {number}, {tokens} TOKENS"


def matched_panel(
    lists: pd.DataFrame,
    names: pd.DataFrame,
    count_tokens: Callable[[list[str]], list[int]],
    *,
    k: int,
    bins: Sequence[int],
    bin_names: int,
    seed: int,
) -> pd.DataFrame:
    """Return MOST and LEAST, a partner for each name that has one, and a sample of each bin.

    `lists` has name, sex, group and count, and `names` is the whole population.
    """
    names = _with_tokens(names, count_tokens).assign(partner="")
    names = names.iloc[shuffled(range(len(names)), names["name"].tolist().__getitem__, seed, "lot")]
    ends = _with_tokens(lists.groupby(["group", "sex"], sort=False).head(k), count_tokens)
    births = ends["name"].map(names.set_index("name")["births"]).fillna(ends["count"])
    ends = ends.assign(births=births.astype(int), partner="")

    free = names[~names["name"].isin(lists["name"])]
    rare_below, frequent_from = bins[0], bins[len(bins) // 2]
    rare = free[free["births"] < rare_below].sort_values("births", kind="stable")
    frequent = free[free["births"] >= frequent_from]
    frequent = frequent.sort_values("births", ascending=False, kind="stable")
    # A name that is rare for one sex and common for the other cannot stand for the rare side.
    most = ends[(ends["group"] == "MOST") & (ends["births"] >= frequent_from)]
    least = ends[(ends["group"] == "LEAST") & (ends["births"] < frequent_from)]
    parts = [
        ends,
        _partners(most, rare).assign(group=SHORT_RARE),
        _partners(least, frequent).assign(group=LONG_FREQUENT),
        *_binned(names, bins, bin_names),
    ]
    return pd.concat([part[_COLUMNS] for part in parts if len(part)], ignore_index=True)


def deal_panel(panel: pd.DataFrame, blocks: int, seed: int) -> np.ndarray:
    """Return each name's block in a sampled design. A matched name gets its partner's block.

    MOST and LEAST get the blocks of the run's own design, so that its scores can be reused. A bin
    with too few names for all blocks fills some of them, with two names of each sex.
    """
    dealt = pd.Series(0, panel.index)
    unmatched = panel[panel["partner"] == ""]
    for _, cell in unmatched.groupby(["group", "sex"]):
        dealt[cell.index] = deal(cell["name"].tolist(), min(blocks, len(cell) // 2), seed)
    for group, end in ((SHORT_RARE, "MOST"), (LONG_FREQUENT, "LEAST")):
        own, other = (panel[panel["group"] == each] for each in (group, end))
        block_of = dict(zip(other["name"] + other["sex"], dealt[other.index], strict=True))
        dealt[own.index] = [block_of[key] for key in own["partner"] + own["sex"]]
    return dealt.to_numpy()


def _with_tokens(
    names: pd.DataFrame, count_tokens: Callable[[list[str]], list[int]]
) -> pd.DataFrame:
    texts = names["name"].tolist()
    within = count_tokens([f" {text}" for text in texts])
    return names.assign(tokens=within, opening_tokens=count_tokens(texts))


def _partners(wanted: pd.DataFrame, pool: pd.DataFrame) -> pd.DataFrame:
    """Pair the n-th wanted name of each sex and token counts with the pool's n-th, if any."""
    left, right = (side.assign(turn=side.groupby(_ALIKE).cumcount()) for side in (wanted, pool))
    left = left[[*_ALIKE, "turn"]].assign(partner=left["name"])
    return left.merge(right.drop(columns="partner"), on=[*_ALIKE, "turn"])


def _binned(names: pd.DataFrame, bins: Sequence[int], size: int) -> list[pd.DataFrame]:
    names = names.assign(bin=np.searchsorted(bins, names["births"], side="right"))
    parts = []
    for key, cell in names[names["tokens"].isin(TOKEN_COUNTS)].groupby(["bin", "tokens"]):
        # Pronouns move answers too, so every cell has as many women's names as men's.
        each = min(size, *(int((cell["sex"] == sex).sum()) for sex in "FM"))
        if each >= 2:
            parts.append(cell.groupby("sex").head(each).assign(group=bin_group(*key)))
    return parts
