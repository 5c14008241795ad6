"""Cut Snakemake's log down to a line for each job, and whatever goes wrong."""

import logging
from itertools import count
from pathlib import Path


def keep_log_brief(logger: logging.Logger) -> None:
    started, total = count(1), 0

    def shorten(record: logging.LogRecord) -> bool:
        nonlocal total
        fields = vars(record)
        if jobs := fields.get("stats"):
            total = jobs["total"] - jobs.get("all", 0)
        if fields.get("event") == "job_info" and fields["log"]:
            record.msg = f"[{next(started)}/{total}] {Path(fields['log'][0]).stem}"
            del fields["event"]
            return True
        return record.levelno >= logging.WARNING or record.getMessage().startswith("Nothing to")

    logger.addFilter(shorten)
