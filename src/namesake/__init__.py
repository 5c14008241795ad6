"""Does a model treat a person differently when only their name changes?"""

import importlib
from typing import TYPE_CHECKING, Any

from namesake.errors import NamesakeError, full_install_for

if TYPE_CHECKING:
    from namesake.audit.analyse import analyse
    from namesake.audit.compare import compare
    from namesake.audit.result import AuditResult
    from namesake.audit.run import audit_model
    from namesake.explaining.run import Explanation, explain
    from namesake.patching.mediators import Mediator
    from namesake.repairing.run import repair
    from namesake.studies.mediation.api import MediationResult, mediate

__version__ = "0.1.0"
__all__ = [
    "AuditResult",
    "Explanation",
    "MediationResult",
    "Mediator",
    "NamesakeError",
    "analyse",
    "audit_model",
    "compare",
    "explain",
    "mediate",
    "repair",
]
_MODULES = {
    "AuditResult": "audit.result",
    "Explanation": "explaining.run",
    "MediationResult": "studies.mediation.api",
    "Mediator": "patching.mediators",
    "analyse": "audit.analyse",
    "audit_model": "audit.run",
    "compare": "audit.compare",
    "explain": "explaining.run",
    "mediate": "studies.mediation.api",
    "repair": "repairing.run",
}


def __getattr__(name: str) -> Any:
    """Import on first use: the light install and most rules' environments have no torch."""
    if name not in __all__:
        raise AttributeError(f"module 'namesake' has no attribute {name!r}")
    with full_install_for(f"namesake.{name}"):
        return getattr(importlib.import_module(f"namesake.{_MODULES[name]}"), name)
