"""Snakemake's log, cut down to a line for each job, and whatever goes wrong."""

import logging
from itertools import count
from pathlib import Path


def keep_log_brief(logger: logging.Logger) -> None:
    started, total = count(1), 0

    def shorten(record: logging.LogRecord) -> bool:
        nonlocal total
        facts = vars(record)
        if jobs := facts.get("stats"):
            total = jobs["total"] - jobs.get("all", 0)
        if facts.get("event") == "job_info" and facts["log"]:
            record.msg = f"[{next(started)}/{total}] {Path(facts['log'][0]).stem}"
            del facts["event"]
            return True
        return record.levelno >= logging.WARNING or record.getMessage().startswith("Nothing to")

    logger.addFilter(shorten)
