"""The sampled share of names, as a number of blocks."""

from namesake.errors import NamesakeError


def block_count(share: float) -> int:
    if not 0 < share <= 1 or abs(round(1 / share) * share - 1) > 0.05:
        raise NamesakeError(
            f"the share must be 1 over a whole number (1, 0.5, 0.33, 0.25, ...), not {share}"
        )
    return round(1 / share)


def check_list_size(size: int, blocks: int, label: str) -> None:
    if blocks > 1 and size < 2 * blocks:
        raise NamesakeError(
            f"a share of 1/{blocks} leaves a template fewer than 2 of the {size} names in "
            f"{label}; raise the share or add names"
        )
