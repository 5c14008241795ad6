"""Does a language model's answer change when only a person's first name does?"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from namesake.audit.run import AuditResult, audit_model
    from namesake.errors import NamesakeError

__version__ = "0.1.0"
__all__ = ["AuditResult", "NamesakeError", "audit_model"]


def __getattr__(name: str) -> Any:
    """Import on first use: most rules' environments have no torch."""
    if name not in __all__:
        raise AttributeError(f"module 'namesake' has no attribute {name!r}")
    module = "errors" if name == "NamesakeError" else "audit.run"
    return getattr(importlib.import_module(f"namesake.{module}"), name)
