"""The one place that tells which kind of model a user means: local, served or a function."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from namesake.audit.design.plan import Plan
from namesake.audit.options import AuditOptions, RemoteOptions, ScoringOptions
from namesake.audit.scoring.local import LocalScoring
from namesake.audit.scoring.looks import Scoring
from namesake.audit.scoring.remote import RemoteScoring
from namesake.audit.store.folder import REPLIES_FILE, is_finished, replacement_folder
from namesake.audit.store.scores import ScoringRun
from namesake.audit.store.version_1 import stored_function_identity
from namesake.audit.tasks.choose import find_task
from namesake.errors import InputError, NamesakeError, full_install_for
from namesake.items.bodies import RequestFile
from namesake.models.protocol import Kind, Source, Use
from namesake.models.remote.asker import Budget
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
    judge: Source | None
    scoring: type[Scoring]

    def open(self, plan: Plan, options: AuditOptions) -> Scoring:
        judge = self.judge.open(Use("classify")) if self.judge else None
        model = self.source.open(plan.use)
        plan.use.check_met_by(model.traits)
        design = plan.cut_for(model) if options.truncate else plan.design
        if model.traits.method == "generation":
            design = replace(design, task=design.task.reading_text())
        return self.scoring(model, ScoringRun(model=self.source.label), design, judge, options)


def choose_back_end(model: ModelArgument, options: AuditOptions) -> BackEnd:
    judge = None
    if options.judge:
        judge = _local(options.judge, AuditOptions(out=options.out, device=options.device))
    if isinstance(model, Source):
        return BackEnd(model, judge, LocalScoring)
    if callable(model):
        return BackEnd(_function(model, options), judge, RemoteScoring)
    if not isinstance(model, str | Path | None):
        raise TypeError(f"the model must be a name, a folder or a function, not {model!r:.80}")
    if options.base_url is not None or options.url is not None:
        return BackEnd(_served(str(model) if model else None, options), judge, RemoteScoring)
    if model is None:
        raise NamesakeError("name the model to audit, or its server with --base-url or --url")
    if is_function_file(str(model)):
        function = replace(_function(load_function(str(model)), options), file=str(model))
        return BackEnd(function, judge, RemoteScoring)
    _refuse(options, tuple(RemoteOptions.model_fields), "without --base-url")
    return BackEnd(_local(model, options), judge, LocalScoring)


def _local(model: str | Path, options: AuditOptions) -> Source:
    with full_install_for(f"{model} is taken for a local model, which"):
        from namesake.models.local.source import LocalSource

    adapter = str(options.adapter) if options.adapter else None
    settings = options.scorer_settings
    return LocalSource(
        str(model), options.revision, settings, options.device, options.chat, adapter
    )


def _served(given: str | None, options: AuditOptions) -> Source:
    store, budget = _reply_store(options), Budget(options.max_requests)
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


def _function(function: Callable[..., Any], options: AuditOptions) -> FunctionSource:
    store, budget = _reply_store(options), Budget(options.max_requests)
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


def _refuse(options: AuditOptions, names: tuple[str, ...], where: str) -> None:
    for name in names:
        value = getattr(options, name)
        # A server applies its chat template anyway, so only --no-chat cannot be honoured.
        is_default = value in (AuditOptions.model_fields[name].default, [])
        if not is_default and (name, value) != ("chat", True):
            flag = "--no-chat" if name == "chat" else "--" + name.replace("_", "-")
            raise NamesakeError(f"{flag} does not apply {where}; leave it out")
