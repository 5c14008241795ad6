"""Progress bars that stay short in a log file."""

import sys

from tqdm import tqdm


def progress_bar(description: str, total: int, *, done: int = 0, show: bool = True) -> tqdm:
    interval = 0.2 if sys.stderr.isatty() else 30.0
    return tqdm(
        desc=description,
        total=total,
        initial=done,
        unit="item",
        disable=not show,
        mininterval=interval,
        maxinterval=interval * 4,
        smoothing=0.05,
    )
