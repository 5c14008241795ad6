"""Which task a model, the items and the options call for."""

from collections.abc import Sequence

from namesake.audit.tasks.protocol import Reading, Task
from namesake.errors import InputError, NamesakeError
from namesake.items.fields import has_choices, has_query
from namesake.items.form import Form, Kind
from namesake.models.protocol import Abilities
from namesake.reading.rows import Row


def choose_task(
    name: str,
    model: Abilities,
    rows: Sequence[Row],
    form: Form,
    *,
    kind: Kind | None,
    read: Reading | None,
    judge: Abilities | None,
    select: float | None,
    max_new_tokens: int | None,
) -> Task:
    """`name` is the model's, and the keywords are the user's options."""
    first = form.rename(rows[0])
    with_choices = bool(form.choices) or has_choices(first)
    writing = {"--read": read, "--judge": judge, "--max-new-tokens": max_new_tokens}
    kind = kind or (
        "generate" if any(writing.values()) else _usual(model, with_choices, has_query(first))
    )
    is_head = kind in ("classify", "rank")
    options = {
        **{flag: value is not None and kind != "generate" for flag, value in writing.items()},
        "--select": select is not None and kind != "rank",
        "--system": bool(form.system) and is_head,
        "--choices": bool(form.choices) and is_head,
    }
    if stray := next((flag for flag, is_stray in options.items() if is_stray), None):
        raise NamesakeError(f"{stray} does not apply to the task {kind}; leave it out")
    if cause := _why_not(kind, model):
        raise InputError(name, f"cannot take the task {kind}: {cause}")
    if is_head:
        return Task(kind, None, model.labels, model.multi_label, select or Task.select)
    if kind != "generate":
        return Task(kind)

    read = read or ("judge" if judge else "choice" if with_choices else "length")
    if (read == "judge") != bool(judge):
        raise NamesakeError("--judge MODEL and --read judge go together")
    if read == "choice" and not with_choices:
        raise NamesakeError("--read choice needs items with choices, or --choices Yes,No")
    if not judge:
        return Task(kind, read)
    if judge.sort != "classifier":
        raise NamesakeError("--judge must be a sequence classifier")
    return Task(kind, read, judge.labels, judge.multi_label)


def _usual(model: Abilities, with_choices: bool, with_query: bool) -> Kind:
    """Items that lack choices are more often a slip than a call for free text."""
    if model.sort == "other" or (with_choices and len(model.labels) < 2):
        return "choice"
    is_ranker = model.sort == "embedder" or (with_query and len(model.labels) == 1)
    return "rank" if is_ranker else "classify"


def _why_not(kind: Kind, model: Abilities) -> str | None:
    if kind == "classify" and model.sort != "classifier":
        return "it is no sequence classifier"
    if kind == "rank" and model.sort == "other":
        return "it is neither a cross-encoder nor an embedder with its pooling in modules.json"
    if kind == "rank" and (len(model.labels) > 2 or model.multi_label):
        return f"it has {len(model.labels)} labels, and no one score to rank by"
    return None
