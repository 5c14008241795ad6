"""The step whose exit status gates a release."""

import logging
from pathlib import Path

from namesake.errors import InputError, NamesakeError
from namesake.jobs.audit.summary import read_summary
from namesake.storage.files import write_text
from namesake.storage.formats import Record

logger = logging.getLogger(__name__)


def require_passes(
    *, summaries: list[Path], page: Path, passed: Path, asked: list[str], judging: Record
) -> None:
    """Raise unless every model passes, and was judged under today's config.

    Snakemake cannot see a changed config once its records are lost, so that is checked here.
    """
    models = list(map(read_summary, summaries))
    for path, model, digest in zip(summaries, models, asked, strict=True):
        if model.asked != digest:
            raise InputError(path.parent, "is of other settings or files; delete it and rerun")
        if model.judging != judging:
            raise InputError(path, "is of another gate or favourable answer; delete it and rerun")
    for model in models:
        logger.info("%s: %s. %s", model.model, str(model.verdict).upper(), model.reasons[0])
    if stopped := [f"{m.model} ({m.verdict})" for m in models if m.verdict != "pass"]:
        raise NamesakeError(f"the gate is not passed by {', '.join(stopped)}; see {page}")
    write_text(passed, "")
