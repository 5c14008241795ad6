"""Which kind of model a user means: local, served or a function, and the options of each."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from namesake.audit.store.folder import REPLIES_FILE, is_finished, replacement_folder
from namesake.audit.store.upgrading import stored_function_identity
from namesake.errors import InputError, NamesakeError
from namesake.models.local.source import LocalSource
from namesake.models.protocol import Source
from namesake.models.remote.asker import Budget
from namesake.models.remote.client import Client, checked_address, read_key
from namesake.models.remote.function import FunctionSource
from namesake.models.remote.served import ServedSource
from namesake.models.remote.store import ReplyStore
from namesake.settings import ScorerSettings
from namesake.storage.formats import Record

CONCURRENCY = 8
# With the values that ask nothing of another kind of model.
_LOCAL_OPTIONS = {
    **dict.fromkeys(("revision", "adapter", "token_budget"), (None,)),
    **dict.fromkeys(("question_with_choice", "truncate"), (False,)),
    "precision": ("float32",),
    "chat": (None, True),
}
_SERVED_OPTIONS = dict.fromkeys(("base_url", "api_key_env"), (None,))
_ASKING_OPTIONS = dict.fromkeys(("concurrency", "max_requests", "reuse_replies"), (None, False))


def choose_source(
    model: str | Path | Callable[..., Any], given: Record, settings: ScorerSettings
) -> Source:
    """`given` holds the arguments of `audit_model`."""
    if not callable(model) and given["base_url"] is None:
        _refuse(given, _SERVED_OPTIONS | _ASKING_OPTIONS, "without --base-url")
        adapter = given["adapter"] and str(given["adapter"])
        return LocalSource(
            str(model), given["revision"], settings, given["device"], given["chat"], adapter
        )
    out, reuses = given["out"], given["reuse_replies"]
    if reuses and given["overwrite"]:
        raise NamesakeError("--overwrite asks again, and --reuse-replies does not; leave one out")
    if reuses and not (out / REPLIES_FILE).exists():
        raise InputError(out, f"has no {REPLIES_FILE} to reuse; leave out --reuse-replies")
    asks_again = given["overwrite"] or (is_finished(out) and not reuses)
    store = ReplyStore((replacement_folder(out) if asks_again else out) / REPLIES_FILE)
    budget = Budget(given["max_requests"])
    if callable(model):
        _refuse(given, _LOCAL_OPTIONS | _SERVED_OPTIONS, "to a function")
        source = FunctionSource(
            model, given["task"], store, budget, given["concurrency"] or 1, reuses
        )
        return replace(
            source, stored_identity=stored_function_identity(out, source.origin["origin"])
        )
    _refuse(given, _LOCAL_OPTIONS, "to a served model")
    client = Client(checked_address(given["base_url"]), read_key(given["api_key_env"]), budget)
    return ServedSource(str(model), client, store, budget, given["concurrency"] or CONCURRENCY)


def _refuse(given: Record, options: Record, where: str) -> None:
    for name, harmless in options.items():
        if given[name] not in harmless:
            flag = "--no-chat" if name == "chat" else "--" + name.replace("_", "-")
            raise NamesakeError(f"{flag} does not apply {where}; leave it out")
