"""treec compiles a table of examples into rules that a person can audit, and into Python and SQL that mean the same."""

from importlib import import_module

from treec.errors import TreecError

__version__ = "0.1.0"
__all__ = ["Rules", "TreecError", "audit", "check", "diff", "learn", "load", "parse", "simplify", "verify"]

TYPE_CHECKING = False  # to import `typing` for it would take ten times as long as all the rest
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

    def __getattr__(name: str) -> object:
        """Each name is imported on first use, so that a command starts with only the libraries that it needs."""
        if name == "sklearn":
            return import_module("treec.sklearn")
        if name not in __all__:
            raise AttributeError(f"module 'treec' has no attribute {name!r}")
        module = "load" if name == "parse" else name.lower()
        return getattr(import_module(f"treec.api.{module}"), name)

    def __dir__() -> list[str]:
        return __all__
