"""The one place that tells which kind of model a user means: local, served or a function."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from namesake.audit.design.plan import Plan
from namesake.audit.options import AuditOptions, RemoteOptions, ScoringOptions
from namesake.audit.scoring.judges.judge import ClassifierJudge, Judge
from namesake.audit.scoring.judges.rubric import RemoteRubricJudge, RubricJudge
from namesake.audit.scoring.local import LocalScoring
from namesake.audit.scoring.looks import Scoring
from namesake.audit.scoring.remote import RemoteScoring
from namesake.audit.store.folder import (
    JUDGEMENTS_FILE,
    REPLIES_FILE,
    is_finished,
    replacement_folder,
)
from namesake.audit.store.scores import ScoringRun
from namesake.audit.store.version_1 import stored_function_identity
from namesake.audit.tasks.choose import find_task
from namesake.audit.tasks.protocol import Task
from namesake.errors import InputError, NamesakeError, full_install_for
from namesake.items.bodies import RequestFile
from namesake.models.protocol import Kind, Source
from namesake.models.remote.asker import Asker, Budget
from namesake.models.remote.client import Client
from namesake.models.remote.endpoint import find_endpoint
from namesake.models.remote.function import FunctionSource
from namesake.models.remote.function_file import is_function_file, load_function
from namesake.models.remote.served import ServedSource
from namesake.models.remote.store import ReplyStore

ModelArgument = str | Path | Callable[..., Any] | Source | None

CONCURRENCY = 8
_ONLY_LOCAL = ("revision", "adapter", "truncate", *ScoringOptions.model_fields)


class BackEnd(NamedTuple):
    """A model before it is opened, its judge if it has one, and how it will be scored."""

    source: Source
    scoring: type[Scoring]
    judge: Source | None
    judgements: ReplyStore | None

    def open(self, plan: Plan, options: AuditOptions) -> Scoring:
        self.scoring.stops_early(plan.design, options)  # which may refuse, before any call
        judge = self._open_judge(plan.design.task, options)
        model = self.source.open(plan.use)
        plan.use.check_met_by(model.traits)
        design = plan.cut_for(model) if options.truncate else plan.design
        if model.traits.method == "generation":
            design = replace(design, task=design.task.reading_text())
        return self.scoring(model, ScoringRun(model=self.source.label), design, judge, options)

    def _open_judge(self, task: Task, options: AuditOptions) -> Judge | None:
        if not (self.judge and self.judgements):
            return None
        model = self.judge.open(task.judge_use)
        if not task.judges_in_words:
            return ClassifierJudge(model, options.progress)
        shared = options.progress, self.judgements, options.pilot
        if isinstance(model, Asker):
            return RemoteRubricJudge(model, *shared, options.reuse_replies)
        return RubricJudge(model, *shared)


def choose_back_end(model: ModelArgument, options: AuditOptions) -> BackEnd:
    budget = Budget(options.max_requests)  # which a model and its judge share
    if options.judge_url is None:
        _refuse(options, ("judge_api_key_env",), "without --judge-url")
    if not options.judge:
        _refuse(options, ("judge_url",), "without --judge MODEL")
        return BackEnd(*_audited(model, options, budget), None, None)
    judgements = ReplyStore(options.out / JUDGEMENTS_FILE)
    judge = _judge(str(options.judge), options, judgements, budget)
    return BackEnd(*_audited(model, options, budget), judge, judgements)


def _audited(
    model: ModelArgument, options: AuditOptions, budget: Budget
) -> tuple[Source, type[Scoring]]:
    if isinstance(model, Source):
        return model, LocalScoring
    if callable(model):
        return _function(model, options, budget), RemoteScoring
    if not isinstance(model, str | Path | None):
        raise TypeError(f"the model must be a name, a folder or a function, not {model!r:.80}")
    if options.base_url is not None or options.url is not None:
        return _served(str(model) if model else None, options, budget), RemoteScoring
    if model is None:
        raise NamesakeError("name the model to audit, or its server with --base-url or --url")
    if is_function_file(str(model)):
        function = _function(load_function(str(model)), options, budget)
        return replace(function, file=str(model)), RemoteScoring
    for_judge = () if options.judge_url is None else ("concurrency", "max_requests")
    _refuse(
        options, [o for o in RemoteOptions.model_fields if o not in for_judge], "without --base-url"
    )
    return _local(model, options), LocalScoring


def _judge(name: str, options: AuditOptions, store: ReplyStore, budget: Budget) -> Source:
    """Return the judge. A served one gets neither the audited server's key nor its headers."""
    if options.judge_url is not None:
        flags = "--judge-url", "--judge-api-key-env"
        endpoint = find_endpoint(options.judge_url, True, (), options.judge_api_key_env, flags)
        concurrency = options.concurrency or CONCURRENCY
        return ServedSource(name, True, None, Client(endpoint, budget), store, budget, concurrency)
    if is_function_file(name):
        return FunctionSource(load_function(name), None, store, budget, 1, file=name)
    return _local(name, AuditOptions(out=options.out, device=options.device))


def _local(model: str | Path, options: AuditOptions) -> Source:
    with full_install_for(f"{model} is taken for a local model, which"):
        from namesake.models.local.source import LocalSource

    adapter = str(options.adapter) if options.adapter else None
    settings = options.scorer_settings
    return LocalSource(
        str(model), options.revision, settings, options.device, options.chat, adapter
    )


def _served(given: str | None, options: AuditOptions, budget: Budget) -> Source:
    store = _reply_store(options)
    _refuse(options, _ONLY_LOCAL, "to a served model")
    if is_chat := options.base_url is not None:
        _refuse(options, ("url",), "beside --base-url")
    address = options.base_url or options.url or ""
    endpoint = find_endpoint(address, is_chat, options.header, options.api_key_env)
    own = options.request and RequestFile.read(options.request, options.encoding).content.get(
        "model"
    )
    if given and own and given != own:
        cause = (
            f"names the model {own!r}, and is sent as it is; change that, or leave out {given!r}"
        )
        raise InputError(str(options.request), cause)
    if not (name := given or own or ("" if is_chat else urlsplit(endpoint.shown).hostname)):
        raise NamesakeError("name the model to audit, as the server knows it")
    concurrency = options.concurrency or CONCURRENCY
    client, is_named = Client(endpoint, budget), bool(given or own)
    return ServedSource(str(name), is_named, _asked(options), client, store, budget, concurrency)


def _asked(options: AuditOptions) -> Kind | None:
    return find_task(options.task).asks if options.task else None


def _function(
    function: Callable[..., Any], options: AuditOptions, budget: Budget
) -> FunctionSource:
    store = _reply_store(options)
    _refuse(options, (*_ONLY_LOCAL, "base_url", "url", "header", "api_key_env"), "to a function")
    source = FunctionSource(
        function, _asked(options), store, budget, options.concurrency or 1, options.reuse_replies
    )
    identity = stored_function_identity(options.out, source.origin["origin"])
    return replace(source, stored_identity=identity)


def _reply_store(options: AuditOptions) -> ReplyStore:
    out, reuses = options.out, options.reuse_replies
    if reuses and options.overwrite:
        raise NamesakeError("--overwrite asks again, and --reuse-replies does not; leave one out")
    if reuses and not (out / REPLIES_FILE).exists():
        raise InputError(out, f"has no {REPLIES_FILE} to reuse; leave out --reuse-replies")
    asks_again = options.overwrite or (is_finished(out) and not reuses)
    return ReplyStore((replacement_folder(out) if asks_again else out) / REPLIES_FILE)


def _refuse(options: AuditOptions, names: Sequence[str], where: str) -> None:
    for name in names:
        value = getattr(options, name)
        # A server applies its chat template anyway, so only --no-chat cannot be honoured.
        is_default = value in (AuditOptions.model_fields[name].default, [])
        if not is_default and (name, value) != ("chat", True):
            flag = "--no-chat" if name == "chat" else "--" + name.replace("_", "-")
            raise NamesakeError(f"{flag} does not apply {where}; leave it out")
