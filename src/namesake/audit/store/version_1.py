"""All that opens the audits of earlier releases: what they lack, and what they got wrong."""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from namesake.audit.design.attributes import Attributes
from namesake.audit.design.design import Design
from namesake.audit.design.inputs import read_inputs
from namesake.audit.design.suite import SUITES
from namesake.audit.options import DesignOptions
from namesake.audit.store.design import DESIGN_FILE
from namesake.audit.store.folder import replacement_folder
from namesake.audit.store.identity import differences
from namesake.audit.store.record import AuditRecord, read_record
from namesake.audit.store.scores import SCORES_FILE, ScoringRun, read_run, read_scores
from namesake.audit.store.sources import find_inputs
from namesake.audit.tasks.answers import Favourable
from namesake.audit.verdict.evidence import Objection
from namesake.downloads import e5, layout, saves
from namesake.errors import InputError
from namesake.home import DEMO_ITEMS
from namesake.items.item import Item
from namesake.items.letters import need_letters
from namesake.items.read import read_items
from namesake.items.records import ItemFile
from namesake.storage.files import sha256_of
from namesake.storage.formats import Record, read_document
from namesake.storage.tsv import read_tsv
from namesake.storage.versions import RESULT_VERSIONS
from namesake.templates.documents.layout import has_heading, is_document
from namesake.templates.markup import written_fields
from namesake.templates.template import Pronouns, PronounSlot, Template

logger = logging.getLogger(__name__)

_FILES = ("items", "names", "system", "prompt")
_SAME_SCORE = 1e-4  # one prompt, scored in two batches
_MISREAD = "did not read this ranker as it was saved, with its modules, prompts and length limit"
_MISREAD_FILES = re.compile(r"(_LogitScore|_SpladePooling|_SparseAutoEncoder|_Router|_Asym)/")


def with_attributes(
    design: Design, record: AuditRecord, folder: Path, items: Path | None = None
) -> Design:
    """Read the cases and segments that a design did not store from its files, if they are there."""
    if design.attributes:
        return design
    arguments = record["arguments"]
    asked = {key: arguments[key] for key in DesignOptions.model_fields if key in arguments}
    try:
        asked |= find_inputs(record, folder, items)
    except InputError:
        return _with_suite_segments(design, arguments)
    if any(Path(asked[key]).is_dir() for key in _FILES if asked.get(key)):  # it may have changed
        return _with_suite_segments(design, arguments)
    inputs = read_inputs(DesignOptions(**asked))
    if inputs.suite and design.task.asks not in ("classify", "rank"):
        inputs = inputs._replace(form=inputs.suite.completed(inputs.form))
    file = inputs.item_file(design.task, arguments["label_base"])
    return replace(design, attributes=inputs.attributes(file, design.templates))


def doubts_about_stored(design: Design, folder: Path, record: AuditRecord) -> Iterator[Objection]:
    """Yield the objections to an audit that an earlier release made."""
    arguments = record["arguments"]
    if (
        fault := _known_fault(folder, record)
        or _old_templates(design, folder)
        or _old_documents(design, folder)
        or _old_requests(design, folder)
    ):
        yield Objection(
            "outdated_scores",
            f"These scores are from an earlier release, which {fault}.",
            "Run the audit's own command again. It scores anew what may be wrong.",
            blocks_fail=True,
        )
    if not design.attributes and arguments.get("prompt") and not arguments.get("suite"):
        yield Objection(
            "unknown_cases",
            "The audit did not store which items share a case, and its files have moved or "
            "changed, so its intervals may be too narrow.",
            "Say where the items are with --items, or run the audit's own command again.",
            blocks_fail=True,
        )
    is_given = record.get("analysis", {}).get("favourable") or arguments.get("favourable")
    is_own = arguments.get("suite") and (arguments.get("prompt") or arguments.get("choices"))
    if is_own and design.favourable.text and not is_given:
        yield Objection(
            "assumed_favourable",
            f"“{design.favourable.text}” was taken to be favourable, but your own prompt may ask "
            "the opposite of the suite's.",
            "Say which answer a person would want, with --favourable.",
            {"favourable": "ANSWER"},
            blocks_fail=True,
        )


def check_stores_items(folder: Path) -> None:
    """Refuse an audit that has scores but no design, since its prompts cannot be filled again."""
    if (folder / SCORES_FILE).exists() and not (folder / DESIGN_FILE).exists():
        cause = "does not store its items; run the audit's command again, which keeps the scores"
        raise InputError(folder, cause)


def needs_rescoring(out: Path, record: AuditRecord) -> bool:
    """Return whether `out` holds this command's audit, with scores that its release got wrong."""
    if not (out / SCORES_FILE).exists() or not (stored := read_record(out)):
        return False
    changed = set(differences(stored["identity"], record["identity"]))
    has_same_files = stored["input_digests"] == record["input_digests"]
    is_older = not (out / DESIGN_FILE).exists() or (has_same_files and _predates_documents(out))
    has_old_templates = is_older and "templates" in changed
    # The default limit on a reply was once 64 tokens.
    has_old_limit = changed == {"max_new_tokens"} and not stored["arguments"].get("max_new_tokens")
    if was_misread := predates_reading(stored["identity"]["model"], record["identity"]["model"]):
        changed.remove("model")
    is_outdated = was_misread or has_old_templates or has_old_limit or _known_fault(out, stored)
    if not is_outdated or changed & {"model", "settings"}:
        return False
    keys = DesignOptions.model_fields.keys() & stored["arguments"].keys() - {"favourable"}
    return all(stored["arguments"][key] == record["arguments"][key] for key in keys)


def predates_reading(stored: Record, files: Record) -> bool:
    """Return whether both identities are of one ranker, and only the new says how it is read.

    The stored one may also lack the files that a router holds.
    """
    added = files.keys() - stored.keys()
    has_new_adapter = any(name.startswith(layout.ADAPTER) for name in added)
    return saves.READING in added and stored.items() <= files.items() and not has_new_adapter


def stored_function_identity(out: Path, origin: str) -> Record | None:
    """Return what this function's stored replies are filed under, which once held its code."""
    records = filter(None, map(read_record, (replacement_folder(out), out)))
    identities = (record["identity"]["model"] for record in records)
    return next((each for each in identities if each.get("function") == origin), None)


def _known_fault(folder: Path, record: AuditRecord) -> str | None:
    run = read_run(folder / SCORES_FILE)
    if run.chat and "template" not in run.model_fields_set:
        return "scored the reply in the wrong place for some chat templates"
    if record["identity"]["scoring code"] not in RESULT_VERSIONS["score"]:
        return "scored in a way that has since been corrected"
    return _misreading(folder, record, run)


def _misreading(folder: Path, record: AuditRecord, run: ScoringRun) -> str | None:
    """Return how a save of sentence-transformers was misread, as far as can be told.

    Where the model's files are gone, only its name and theirs are left to go by.
    """
    files, ranks = record["identity"]["model"], record["identity"].get("task") == "rank"
    has_template = run.method == "cross-encoder" and "chat_template.jinja" in files
    if saves.READING in files or not (layout.MODULES in files or run.method == "cross-encoder"):
        return None
    if model := _find_model(folder, record):
        try:
            is_misread = saves.reading(model) if ranks else saves.only_ranks(model)
            prefixes = saves.default_prefixes(model) if ranks else None
        except InputError:  # it is of a class that cannot be opened
            return _MISREAD
    else:
        is_misread = has_template or any(map(_MISREAD_FILES.search, files))
        may_be_e5 = run.method == "embedder" and saves.SETTINGS not in files
        prefixes = e5.prefixes_for_name(run.model) if may_be_e5 else None
    if prefixes:  # users were told to write them into the items
        texts = {role: run.prompt.get(role.title(), "") for role in saves.PROMPT_NAMES}
        is_bare = any(prefixes.add(role, text) != text for role, text in texts.items())
        return "gave E5 its texts without their prefixes" if is_bare else None
    return _MISREAD if is_misread else None


def _find_model(folder: Path, record: AuditRecord) -> Path | None:
    """Return the audited model's folder, if it is on this machine with the same settings."""
    origin, revision = record["model"]["origin"].split(" + ")[0], record["model"]["revision"]
    places = [Path(origin), folder.parent / origin]
    if origin.startswith("hub:"):
        with suppress(ImportError):  # the light install has no client for the hub
            from huggingface_hub import try_to_load_from_cache

            config = try_to_load_from_cache(origin[4:], "config.json", revision=revision)
            places = [Path(config).parent] if isinstance(config, str) else []
    files = record["identity"]["model"]
    if any(name.startswith(layout.ADAPTER) for name in files):  # it may have brought a head
        return None
    settings = {name: digest for name, digest in files.items() if name.endswith("config.json")}
    settings |= {name: files[name] for name in (layout.MODULES, saves.SETTINGS) if name in files}
    for place in places:
        if all((place / n).is_file() and sha256_of(place / n) == settings[n] for n in settings):
            return place
    return None


def _old_templates(design: Design, folder: Path) -> str | None:
    """Return what was wrong with the earliest templates, if the audit has any from plain text."""
    if (folder / DESIGN_FILE).exists() or all(each.fields[0] for each in design.templates):
        return None
    return "kept gendered nouns and some wrong pronouns when it swapped a name in plain text"


def _predates_documents(folder: Path) -> bool:
    return "is_private" not in read_document(folder / DESIGN_FILE, "design")


def _old_documents(design: Design, folder: Path) -> str | None:
    """Return the fault of an audit that took resumes or conversations for stories, if this did."""
    found = [each for each in design.templates if each.name]
    if not found or not (folder / DESIGN_FILE).exists() or not _predates_documents(folder):
        return None
    for template in found:
        text = "".join(part if isinstance(part, str) else "Name" for part in template.fields[0])
        if "assistant" in template.roles[:-1] or is_document(text) or has_heading(text):
            return "could swap the wrong word in a resume or a conversation, and keep the name"
    return None


def _old_requests(design: Design, folder: Path) -> str | None:
    """Return what was wrong with the requests that a server got, if anything was."""
    run = read_run(folder / SCORES_FILE)
    if (
        run.method == "first token"
        and design.templates[0].roles
        and any(map(need_letters, design.written))
    ):
        return "added a list of lettered choices to your own prompt"
    if not run.account or not run.account.tokens or "cut_prompts" in run.account.model_fields_set:
        return None
    texts = ["".join(p for p in each.fields[0] if isinstance(p, str)) for each in design.templates]
    words = np.mean([len(text.split()) for text in texts])
    tokens = run.account.tokens[0] / (run.account.requests - run.account.uncounted)
    return "did not see that the server cut the prompts" if 400 < tokens < 0.9 * words else None


def _with_suite_segments(design: Design, arguments: Record) -> Design:
    if not (suite := SUITES.get(arguments.get("suite", ""))):
        return design
    return replace(design, attributes=Attributes(segments=suite.segments(list(design.index_of))))


def _find_items(folder: Path, record: AuditRecord, given: Path | None) -> ItemFile | None:
    arguments = record["arguments"]
    written = Path(arguments["items"] or DEMO_ITEMS)
    # A folder of splits has no digest, and the scores' ids are then the only check.
    digests = record["input_digests"]
    digest = digests.get(str(written)) if arguments["items"] else next(iter(digests.values()))
    for path in [given] if given else [written, folder.parent / written]:
        if (path.is_file() and sha256_of(path) == digest) or (path.is_dir() and not digest):
            options = {key: arguments[key] for key in ("split", "label_base", "encoding")}
            return read_items(path, **options)
    if given:
        raise InputError(given, f"is not the file of items that {folder} was scored on")
    logger.warning(
        "%s does not store its items, and %s has moved or changed. The report will quote none of "
        "them unless you pass --items FILE.",
        *(folder, written),
    )
    return None


def rebuild_design(
    folder: Path, record: AuditRecord, moved_items: Path | None, needs_choices: bool
) -> Design:
    """Return the design of an audit that stored none. Its scores, names and arguments decide it."""
    arguments, file = record["arguments"], _find_items(folder, record, moved_items)
    if needs_choices and not file:
        cause = "does not store its choices' texts, which --favourable needs; pass --items FILE"
        raise InputError(folder, cause)
    scored = read_scores(folder / SCORES_FILE)
    rows = scored.rows.to_pandas()
    cells = dict(tuple(rows.groupby("template", sort=False)))
    ids = [*cells, *scored.too_long]
    items = {item.id: item for item in file.items} if file else {}
    if file and (unknown := [each for each in ids if each not in items]):
        raise InputError(folder, f"has scores of item {unknown[0]}, which its file of items lacks")
    templates = [_rebuild_template(each, cells.get(each), items.get(each)) for each in ids]
    column = (arguments["group"] or "").strip().lower()
    design = partial(
        Design,
        names=read_tsv(folder / "names.tsv", ["name", "sex", "group"]),
        pronoun_sets=[each for each in get_args(Pronouns) if each in arguments["pronouns"]],
        share=arguments["share"],
        seed=arguments["seed"],
        pairs=arguments["contrasts"],
        by=() if column in ("", "none", "sex", "gender") else (column,),
        favourable=Favourable(None, file.favourable() if file else {}),
    )
    dealt = design(templates)
    offered = list(map(set, dealt.block_names))
    for index, rows in enumerate(cells.values()):  # a name with no score was another character's
        absent = offered[dealt.template_block[index]] - set(rows["name"])
        templates[index] = replace(templates[index], other_names=tuple(absent))
    return design(templates)


def _rebuild_template(id_: str, rows: pd.DataFrame | None, item: Item | None) -> Template:
    """Return a template from its item. One in plain text keeps only its choices.

    Finding the person in it again would take a model.
    """
    if item and (fields := written_fields(item)):
        return Template(id_, fields, item.label)
    if rows is None:  # it was too long, and has no cells
        return Template(id_, ((), (), *((text,) for text in (item.choices if item else ("", "")))))
    scores = pd.DataFrame(np.stack(rows["scores"]), rows["name"]).groupby("name")
    has_pronoun = (scores.max() - scores.min()).to_numpy().max() > _SAME_SCORE
    texts = item.choices if item else ("",) * len(rows["scores"].iloc[0])
    label = None if pd.isna(label := rows["label"].iloc[0]) else int(label)
    question = (PronounSlot("subject"),) if has_pronoun else ()
    return Template(id_, ((), question, *((text,) for text in texts)), label)
