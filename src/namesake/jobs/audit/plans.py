"""What a model's design step hands to its other jobs, and the check that their scores are of it."""

from collections.abc import Iterator
from pathlib import Path
from typing import cast

from namesake.audit.design.design import Design
from namesake.audit.options import ScoringOptions
from namesake.audit.store.design import DESIGN_FILE, load_design
from namesake.audit.store.identity import identity_of
from namesake.audit.store.record import AuditRecord
from namesake.audit.store.scores import Scored, ScoringRun, read_run, read_scores, write_scores
from namesake.audit.verdict.gate import Gate
from namesake.errors import InputError
from namesake.models.protocol import Traits, Use
from namesake.settings import Settings
from namesake.storage.formats import Record, read_document

PLAN_FILE = "plan.json"


class Opening(ScoringOptions):
    """How a model is opened. Its files are in folders by now, so no job needs the hub."""

    weights: Path
    adapter: Path | None = None


class Judging(Settings):
    """What is read from the scores afterwards, and so rescores nothing."""

    gate: Gate
    favourable: str | None


class StoredPlan(Settings):
    opening: Opening
    use: Use
    model_files: Record
    record: Record  # for audit.json
    asked: str  # a digest of the config and the files that it was made from

    def identity(self, design: Design, run: ScoringRun) -> Record:
        """Return the audit's identity. Only the `run` tells how the chat template was used."""
        traits = Traits(run.method, run.max_length, chat=run.chat, template=run.template)
        traits = traits._replace(temperature=run.temperature)
        settings = self.opening.scorer_settings
        return identity_of(design, self.model_files, settings, self.use.new_tokens, traits)

    def audit_record(self, design: Design, run: ScoringRun) -> AuditRecord:
        return cast(AuditRecord, self.record | {"identity": self.identity(design, run)})


def load_plan(folder: Path) -> tuple[StoredPlan, Design]:
    plan = StoredPlan(**read_document(folder / PLAN_FILE, "plan"))
    return plan, load_design(folder / DESIGN_FILE)


def join_scores(parts: list[Path], plan: StoredPlan, design: Design, scores: Path) -> None:
    run = read_run(parts[0])
    identity = plan.identity(design, run)

    def checked() -> Iterator[Scored]:
        for part in parts:
            if read_run(part).identity != identity:
                raise InputError(
                    part, "holds scores of another design or model; delete it and rerun"
                )
            yield read_scores(part)

    write_scores(scores, checked(), run)
