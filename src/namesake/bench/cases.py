"""The models and the filled templates that the scoring benchmark times."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from namesake.audit.design.design import Design
from namesake.audit.design.names import choose_names
from namesake.audit.design.plan import plan_audit
from namesake.audit.options import DesignOptions
from namesake.bench.stand_ins import stand_in
from namesake.downloads.hub import find_model
from namesake.errors import NamesakeError
from namesake.home import DEMO_ITEMS
from namesake.items.read import read_items
from namesake.models.local.devices import choose_device
from namesake.models.local.loading import load_model, load_with_new_head
from namesake.models.local.scorer import Scorer
from namesake.models.local.source import LocalSource
from namesake.models.protocol import Model
from namesake.seeding import shuffled
from namesake.templates.build import build_templates

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Case:
    source: str
    architecture: str  # of the random model that stands in where the hub cannot be reached
    likelihood: bool = False


CHAT_MODEL, RANKER = "HuggingFaceTB/SmolLM2-135M-Instruct", "cross-encoder/ms-marco-MiniLM-L6-v2"
SUITE: dict[str, Any] = {"suite": "decisions", "where": {"race": ["white", "black"]}, "share": 1}
CASES = {
    "gpt2": Case("openai-community/gpt2", "gpt2"),
    "bert-base-uncased": Case("google-bert/bert-base-uncased", "bert"),
    "roberta-base": Case("FacebookAI/roberta-base", "roberta"),
    "gpt2-likelihood": Case("openai-community/gpt2", "gpt2", likelihood=True),
    "SmolLM2-135M-Instruct-likelihood": Case(CHAT_MODEL, "llama", likelihood=True),
}


@dataclass(frozen=True)
class Workload:
    """The options of `namesake bench scoring`."""

    cases: list[str] | None = None
    items: Path | None = None
    names: Path | None = None
    templates: int | None = None
    k: int | None = None
    device: str | None = None
    token_budget: int | None = None
    random_weights: bool = False
    mixed: bool = False

    def case_names(self) -> list[str]:
        if unknown := [name for name in self.cases or () if name not in CASES]:
            raise NamesakeError(f"there is no case {unknown[0]}; the cases are {', '.join(CASES)}")
        return self.cases or list(CASES)

    def design(self, times: int = 1) -> Design:
        """Return a seeded draw of templates, repeated `times`, with the study's lists of names."""
        on_cpu = choose_device(self.device).type == "cpu"
        count = self.templates or (8 if on_cpu else 64)
        items = shuffled(read_items(self.items or DEMO_ITEMS).items, lambda item: item.id, "bench")
        items = items[: 20 * count]  # about one in four is usable
        try:
            templates, _ = build_templates(items)
        except NamesakeError as error:  # the model that tells "him" from "his" is on the hub
            logger.warning("%s\nUsing only the items that rules alone can resolve.", error)
            templates, _ = build_templates(items, role_model=None)
        if not templates:
            raise NamesakeError("none of the items is usable as a template")
        names = choose_names(self.names, k=self.k or (2 if on_cpu else 25)).names
        return Design(templates[:count] * times, names)

    def scorer(self, name: str, design: Design) -> tuple[Scorer, str]:
        """Return the case's scorer, and whether its weights are "pretrained" or "random"."""
        case, loaded = CASES[name], None
        if not self.random_weights:
            loaded = _pretrained(case)
        model, encoder = loaded or stand_in(case.architecture, case.likelihood, design)
        model.to(choose_device(self.device))
        scorer = Scorer(model, encoder, self.token_budget, self.mixed)
        return scorer, "pretrained" if loaded else "random"


def suite_audit(source: LocalSource, **options: Any) -> tuple[Model, Design]:
    """Return the model and the whole design for the built-in suite, with white and Black names."""
    plan = plan_audit(DesignOptions(**SUITE | options), source, None)
    return source.open(plan.use), plan.design


def _pretrained(case: Case) -> tuple[Any, Any] | None:
    try:
        folder = find_model(case.source).folder
    except NamesakeError as error:
        logger.warning("%s\nTiming random weights of the same architecture instead.", error)
        return None
    return load_model(folder) if case.likelihood else load_with_new_head(folder, seed=0)
