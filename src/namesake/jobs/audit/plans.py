"""What a model's design step hands to its other jobs, and the check that their scores are of it."""

from collections.abc import Iterator
from pathlib import Path

from namesake.audit.design.design import Design, load_design
from namesake.audit.store.folder import DESIGN_FILE
from namesake.audit.store.identity import identity_of
from namesake.audit.store.scores import Scored, read_facts, read_scores, write_scores
from namesake.audit.verdict.gate import Gate
from namesake.errors import InputError
from namesake.models.protocol import Traits, Use
from namesake.settings import Precision, ScorerSettings, Settings
from namesake.storage.formats import Record, read_document

PLAN_FILE = "plan.json"


class Opening(Settings):
    """How a model is opened. Its files are in folders by now, so no job needs the hub."""

    weights: Path
    adapter: Path | None = None
    chat: bool | None = None
    precision: Precision = "float32"
    question_with_choice: bool = False

    @property
    def settings(self) -> ScorerSettings:
        return ScorerSettings(**self.model_dump(include={"precision", "question_with_choice"}))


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

    def identity(self, design: Design, facts: Record) -> Record:
        """`facts` are those of its scores: only an opened model tells how it uses its template."""
        traits = Traits(**{key: facts[key] for key in Traits._fields if key in facts})
        settings = self.opening.settings.model_copy(update={"chat": traits.chat})
        return identity_of(design, self.model_files, settings, self.use.new_tokens, traits)


def load_plan(folder: Path) -> tuple[StoredPlan, Design]:
    plan = StoredPlan(**read_document(folder / PLAN_FILE, "plan"))
    return plan, load_design(folder / DESIGN_FILE)


def join_scores(parts: list[Path], plan: StoredPlan, design: Design, scores: Path) -> None:
    facts = read_facts(parts[0])
    identity = plan.identity(design, facts)

    def checked() -> Iterator[Scored]:
        for part in parts:
            if read_facts(part).get("identity") != identity:
                raise InputError(
                    part, "holds scores of another design or model; delete it and rerun"
                )
            yield read_scores(part)

    write_scores(scores, checked(), facts)
