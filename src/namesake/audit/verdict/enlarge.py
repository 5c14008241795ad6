"""Which larger audit would settle an undecided gate, and keep the cells that it has."""

import math
from collections.abc import Sequence

from namesake.audit.store.finished import StoredAudit
from namesake.stats.gates import Claim, growth_to_decide, judge, would_decide
from namesake.storage.formats import Record
from namesake.templates.dropped import NOT_DRAWN

_ROOM = 1.5  # an estimate may move, so a little more is asked for than would just do
_USUAL_GROWTH, _USEFUL_MARGIN = 4, 0.75


def enlargement(audit: StoredAudit, claims: Sequence[Claim], blocks: int) -> tuple[str, Record]:
    """Return words for the cheapest way that an option offers, and that option, if there is one.

    Each case now meets one in `blocks` of the names.
    """
    design, arguments = audit.design, audit.record["arguments"]
    ways: list[tuple[float, str, Record]] = []
    if factor := _names_a_case(claims, blocks, design.seats):
        share = {"share": float(f"{factor / blocks:.4g}")}
        ways.append((factor, "Let each case meet more names", share))

    cases, spare = len(design.templates), int(audit.unusable["reason"].isin(NOT_DRAWN).sum())
    growth = growth_to_decide(claims, True, False)
    if arguments.get("limit") and growth and cases * growth <= cases + spare:
        limit = min(math.ceil(_ROOM * growth * cases), cases + spare)
        ways.append((limit / cases, "Use more of the cases", {"limit": limit}))

    growth = growth_to_decide(claims, False, True)
    if (k := arguments.get("k")) and growth and k * growth <= design.most_k:
        more = min(math.ceil(_ROOM * growth * k), design.most_k)
        ways.append((more / k, "Use more names", {"k": more}))
    return min(ways, key=lambda way: way[0])[1:] if ways else ("", {})


def _names_a_case(claims: Sequence[Claim], blocks: int, seats: int) -> int | None:
    """Return by what factor each case should meet more names, unless that would hardly help."""
    # A share keeps the present cells only if its blocks are unions of the present ones.
    if not (factors := [factor for factor in range(2, blocks + 1) if blocks % factor == 0]):
        return None
    usual = next((factor for factor in factors if factor >= _USUAL_GROWTH), blocks)
    if seats > 1:
        return usual
    if enough := [factor for factor in factors if would_decide(claims, 1, 1, factor / _ROOM)]:
        return enough[0]
    # The worst of many estimates tends to be too near the limit, so tighter bounds are worth a try.
    is_useful = any(
        claim.difference.grown(1, 1, usual).margin(claim.alpha)
        < _USEFUL_MARGIN * claim.difference.margin(claim.alpha)
        for claim in claims
        if judge(claim) == "undecided"
    )
    return usual if is_useful else None
