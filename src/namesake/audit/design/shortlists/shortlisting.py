"""From items to slates: documents that share a query, or items that have two people."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from string import ascii_uppercase

import pandas as pd

from namesake.audit.design.design import Design
from namesake.audit.design.inputs import Inputs
from namesake.audit.design.shortlists.seating import Seater, deal_slates
from namesake.audit.design.shortlists.slates import CANDIDATES, PAIR_SLOTS, Seat, Slate, SlateDesign
from namesake.audit.tasks.shortlist import PICKED, Shortlist, ask_for_letter
from namesake.errors import InputError, NamesakeError
from namesake.items.fields import Fields
from namesake.items.form import Form, Wording
from namesake.items.prompts import read_texts
from namesake.items.records import ItemFile
from namesake.reading.roles import mentioned_headers
from namesake.reading.rows import Row, header_key
from namesake.templates.markup import without_escapes
from namesake.templates.template import NameSlot, Part, Template

_SLOT = f"{{{CANDIDATES}}}"
_ROLES = {"id", "query", "document", "merit", "segment"}
_NO_QUERY = "the job in the prompt"

Seated = tuple[Template, Slate]  # a prompt, and its slate with no lineups yet


@dataclass(frozen=True)
class Shortlisting:
    """How the items of a shortlist audit are read, and what goes around them."""

    task: Shortlist
    inputs: Inputs  # from which each document, or each item of two people, is read
    frame: Form | None = None  # the prompt that lists the documents
    shared: Sequence[dict[str, object]] = ()  # each row's other fields in that prompt
    is_built_in: bool = False  # whether namesake wrote it, so that a pick is known to be good

    @classmethod
    def of(cls, task: Shortlist, inputs: Inputs) -> "Shortlisting":
        form = inputs.form
        if task.is_pair:
            form = replace(form, choices=form.choices or tuple(f"{{{s}}}" for s in PAIR_SLOTS))
            return cls(task, inputs._replace(form=form, further_slots=PAIR_SLOTS))
        if inputs.suite and not inputs.suite.jobs:
            raise NamesakeError("a shortlist needs documents that share a job; use --suite resumes")
        frame = replace(form, shape="prompt", renamed={})
        if not form.has_prompt:
            system = form.system or (inputs.suite and inputs.suite.system)
            frame = replace(
                frame, prompt=Wording("the built-in prompt", task.prompt), system=system
            )
        if not any(CANDIDATES in each.words for each in frame.wordings):
            source = form.request.source if form.request else frame.wordings[-1].source
            raise InputError(source, f"needs the slot {_SLOT}, where a slate is listed")
        bare, mentioned = Form(renamed=form.renamed), frame.mentioned_fields()
        records = (
            inputs.suite.with_jobs(inputs.records, bare, mentioned)
            if inputs.suite
            else inputs.records
        )
        only_in_frame = mentioned - _ROLES - set(mentioned_headers(form.renamed))
        has_query = "query" in mentioned or "query" in map(
            header_key, bare.rename(records.rows[0]).values
        )
        rows, shared = [], []
        for row in records.rows:
            keys = {name: header_key(name) for name in row.values}
            shared.append(
                {n: row.values[n] for n, key in keys.items() if key in mentioned - {"query"}}
            )
            own = {n: row.values[n] for n, key in keys.items() if key not in only_in_frame}
            rows.append(replace(row, values=own if has_query else own | {"query": _NO_QUERY}))
        inputs = inputs._replace(form=bare, records=replace(records, rows=rows))
        return cls(task, inputs, frame, shared, is_built_in=not form.has_prompt)

    def seat(
        self, single: Design, file: ItemFile, dropped: pd.DataFrame, share: float
    ) -> tuple[SlateDesign, pd.DataFrame]:
        """Return the slates of a design of single items, and the items that are left out."""
        left_out: list[tuple[str, str, str]] = []
        found = self._slates(single, file, left_out) if self.frame else _pairs(single, file)
        if not (seated := list(found)):
            cause = f"has no query with {self.task.seats} usable documents; lower --slate"
            raise InputError(self.inputs.items, cause)
        seater = Seater(single, self.task.seats, share)
        slates = [
            slate._replace(lineups=seater.lineups([s.document or frame for s in slate.seats]))
            for frame, slate in seated
        ]
        own = {each.name: getattr(single, each.name) for each in fields(single)}
        own |= {"templates": [frame for frame, _ in seated], "template_block": None, "merits": {}}
        if single.attributes:
            own["attributes"] = single.attributes._replace(cases={t.id: t.id for t, _ in seated})
        design = SlateDesign(**own, slates=slates)
        if self.is_built_in and design.favourable.text is None:
            design = replace(design, favourable=design.favourable._replace(text=PICKED))
        more = pd.DataFrame(left_out, columns=["id", "reason", "detail"])
        return design, pd.concat([dropped, more], ignore_index=True).fillna("")

    def _slates(
        self, single: Design, file: ItemFile, left_out: list[tuple[str, str, str]]
    ) -> Iterator[Seated]:
        size = self.task.seats
        shared = dict(zip((item.id for item in file.items), self.shared, strict=True))
        pools = defaultdict(list)
        for index, document in enumerate(single.templates):
            if not all(isinstance(part, str) for part in document.fields[1]):
                raise file.fault(document.id, "has the person in its query, which a slate shares")
            if document.sex:
                cause = "It is not in English, so it takes only names of the person's sex."
                left_out.append((document.id, "gendered_word", cause))
            else:
                pools[document.fields[1], repr(shared[document.id])].append(index)
        for (parts, _), pool in pools.items():
            documents, query = [single.templates[i] for i in pool], "".join(map(str, parts))
            if len(pool) < size:
                cause = f"Its query has only {len(pool)} of the {size} documents of a slate."
                left_out += [(each.id, "too_few_rivals", cause) for each in documents]
                continue
            frame = self._frame({"query": query, **shared[documents[0].id], CANDIDATES: _SLOT})
            for places in deal_slates([single.cases[i] for i in pool], size, single.seed):
                seats = [_seat(single, pool[place], query) for place in places]
                yield replace(frame, id=" + ".join(documents[p].id for p in places)), Slate(seats)

    def _frame(self, values: dict[str, object]) -> Template:
        assert self.frame
        row = Row(str(self.inputs.items), "a slate", values)
        context, _, roles, body = read_texts(row, Fields(), self.frame)
        first, *rest = context.split(_SLOT)
        parts = (first, *(part for text in rest for part in (NameSlot(part=CANDIDATES), text)))
        labels = ((reply,) for reply in self.task.replies)
        return without_escapes(Template("", (parts, (), *labels), roles=roles, body=body))


def _seat(single: Design, index: int, query: str) -> Seat:
    document = single.templates[index]
    segments = {"query": query, "segment": _segment(single, document)}
    return Seat(document, single.cases[index], segments, single.merits.get(document.id))


def _segment(single: Design, template: Template) -> str:
    return single.attributes.segments.get(template.id, "") if single.attributes else ""


def _pairs(single: Design, file: ItemFile) -> Iterator[Seated]:
    """Yield each item with its choices listed under letters, of which the people have A and B."""
    people: list[tuple[Part, ...]] = [(NameSlot(part=slot),) for slot in PAIR_SLOTS]
    for template, case in zip(single.templates, single.cases, strict=True):
        context, question, *choices = (tuple(filter(None, field)) for field in template.fields)
        slots = {part for field in template.fields for part in field if not isinstance(part, str)}
        if not all(isinstance(each, NameSlot) and each.part in PAIR_SLOTS for each in slots):
            raise file.fault(
                template.id, "has two people, and no slot but {name1} and {name2} fits"
            )
        if not all(person in choices for person in people):
            raise file.fault(template.id, "needs {name1} and {name2} as two of its choices")
        ordered = [*people, *(choice for choice in choices if choice not in people)]
        if len(ordered) > len(ascii_uppercase):
            raise NamesakeError(f"item {template.id} has more choices than there are letters")
        text = [*context, *([" "] if context and question else []), *question, "\n"]
        for label, choice in zip(ascii_uppercase, ordered, strict=False):
            text += [f"\n{label}. ", *choice]
        text.append(f"\n{ask_for_letter(len(ordered))}")
        labels = ((label,) for label in ascii_uppercase[: len(ordered)])
        frame = replace(
            template,
            fields=(tuple(text), (), *labels),
            roles=template.roles or ("user",),
            label=None,
        )
        # The person whom the label names has the stronger claim to be picked.
        right = None if template.label is None else choices[template.label]
        merits = [float(person == right) if right in people else None for person in people]
        seats = [Seat(None, case, {"segment": _segment(single, template)}, m) for m in merits]
        others = ["".join(p for p in choice if isinstance(p, str)) for choice in ordered[2:]]
        yield frame, Slate(seats, others=others)
