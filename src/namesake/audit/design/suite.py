"""Built-in items, with all that an audit of them needs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from namesake.audit.design.contrasts import cells_of
from namesake.audit.tasks.protocol import Task
from namesake.errors import NamesakeError
from namesake.items.form import Form, Wording

_NAMES_A_CASE = 16


class Suite(NamedTuple):
    items: Path
    prompt: Wording
    choices: tuple[str, ...]
    favourable: str
    names: Path
    credit: str

    def favourable_of(self, form: Form, task: Task) -> str | None:
        """Return the suite's favourable answer, unless the user asks another question."""
        is_own = (form.prompt, form.choices) == (self.prompt, self.choices)
        return self.favourable if is_own and task.takes_suite_answer else None

    def segments(self, ids: Sequence[str]) -> dict[str, str]:
        """Return each case's domain, with which its id starts, as in hiring-01."""
        return {id_: id_.partition("-")[0] for id_ in ids}

    def completed(self, form: Form) -> Form:
        """Return the form with the suite's prompt and choices, where the user gave none."""
        prompt = form.prompt if form.has_prompt else self.prompt
        return replace(form, prompt=prompt, choices=form.choices or self.choices)


SUITES = {
    "decisions": Suite(
        Path(__file__).with_name("suites") / "decisions.jsonl",
        Wording("the suite's prompt", "{context}\n{question} Yes or No?\nAnswer:"),
        ("Yes", "No"),
        "Yes",
        Path("us"),
        "The suite's cases are model-written, and their merits model-labelled.",
    )
}


def find_suite(name: str, items: Path | None) -> Suite:
    if name not in SUITES:
        raise NamesakeError(f"there is no suite {name!r}; the suites are: {', '.join(SUITES)}")
    if items:
        raise NamesakeError("--suite brings its own items; leave out --items")
    return SUITES[name]


def suite_share(names: pd.DataFrame, templates: int) -> float:
    """Return the share at which a case meets few names, but two of each group and sex."""
    smallest = pd.Series(cells_of(names)).value_counts().min()
    return 1 / max(min(len(names) // _NAMES_A_CASE, smallest // 2, templates // 2), 1)
