"""A database URL, whose secrets stay out of everything that is shown. Each driver's parser reads its parts."""

import re
from urllib.parse import parse_qsl, quote, unquote, urlencode

from treec.errors import TreecError

_SERVER = re.compile(r"(?:(?P<login>[^/?]*)@)?(?P<hosts>[^/?]*)(?P<path>[^?]*)(?P<query>.*)", re.DOTALL)
_HOST = re.compile(r"(?:\[[^\]]*\]|[^:]*)(?::\d*)?")
_PASSWORD = re.compile(r"^(?:[\w+]+:/+|(?![\w+]+:/))[^:/]*:(.*)@", re.DOTALL)
# The value runs to the next option, whatever stands in it.
_SECRET_OPTION = re.compile(r"(?i)(?:pass\w*|pwd|token|secret\w*|key)\s*=((?:[^&]|&(?![\w.]+=))*)")


class Url:
    def __init__(self, text: str) -> None:
        self.text = text
        scheme, _, self.rest = text.partition("://")
        self.scheme = scheme.lower().partition("+")[0]
        parts = _SERVER.fullmatch(self.rest)
        assert parts
        self._parts = parts.groupdict("")
        # A bare `/` or `?` in a password would make a host of its first half.
        self._is_clear = "@" not in parts["path"] and all(map(_HOST.fullmatch, parts["hosts"].split(",")))
        # The password runs to the last `@`, unless that is clearly in an option's value.
        has_options = self._is_clear and re.match(r"\?[\w.]+=", parts["query"])
        before_options = text.removesuffix(parts["query"]) if has_options else text
        secrets = [match for match in (_PASSWORD.match(before_options), *_SECRET_OPTION.finditer(text)) if match]
        self._secrets = {part for match in secrets for part in (match[1], match[1].partition(";")[0]) if part}
        hidden = {at for match in secrets for at in range(*match.span(1))}
        self.shown = re.sub("\0+", "***", "".join("\0" if at in hidden else char for at, char in enumerate(text)))

    @property
    def options(self) -> dict[str, str]:
        try:
            return dict(parse_qsl(self._parts["query"][1:], strict_parsing=True))
        except ValueError:
            raise self._unreadable() from None

    def for_server(self, scheme: str) -> str:
        """The URL under a driver's own scheme, escaped so that every parser finds the same password and host."""
        if not self._is_clear:
            raise self._unreadable()
        login, hosts, path, _ = self._parts.values()
        query = urlencode(self.options, quote_via=quote)
        return f"{scheme}://{quote(login, safe=':%')}{'@' * bool(login)}{hosts}{quote(path, safe='/%') or '/'}?{query}"

    def _unreadable(self) -> TreecError:
        hint = "write SCHEME://user:password@host:port/name?option=value, with %2F, %3F, %26 and %25 for /, ?, & and %"
        return TreecError("this URL cannot be read", source=self.shown, hint=hint)

    def hide(self, message: str) -> str:
        forms = {form for secret in self._secrets for form in (secret, unquote(secret), quote(secret))}
        for secret in sorted(forms, key=len, reverse=True):
            message = message.replace(secret, "***")
        return message
