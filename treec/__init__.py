"""treec compiles a table of examples into rules that a person can audit, and into Python and SQL that mean the same."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from treec.errors import TreecError

__version__ = "0.1.0"
__all__ = ["Rules", "TreecError", "audit", "check", "diff", "learn", "load", "parse", "simplify", "verify"]

if TYPE_CHECKING:
    from treec.api.audit import audit
    from treec.api.check import check
    from treec.api.diff import diff
    from treec.api.learn import learn
    from treec.api.load import load, parse
    from treec.api.rules import Rules
    from treec.api.simplify import simplify
    from treec.api.verify import verify
else:
    _HOMES = {
        "Rules": "api.rules",
        "audit": "api.audit",
        "check": "api.check",
        "diff": "api.diff",
        "learn": "api.learn",
        "load": "api.load",
        "parse": "api.load",
        "simplify": "api.simplify",
        "verify": "api.verify",
    }

    def __getattr__(name: str) -> Any:
        """Each name is imported on first use, so that a command starts with only the libraries that it needs."""
        if name == "sklearn":
            return import_module("treec.sklearn")
        if name not in _HOMES:
            raise AttributeError(f"module 'treec' has no attribute {name!r}")
        return getattr(import_module(f"treec.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
