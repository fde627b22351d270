"""The checksum in a header, which tells a file that treec wrote from one that a person has touched since."""

import hashlib
import re

BLANK_CHECKSUM = f"checksum {'0' * 16}"
_CHECKSUM = re.compile(r"checksum [0-9a-f]{16}")


def with_checksum(text: str) -> str:
    return text.replace(BLANK_CHECKSUM, _checksum(text), 1)


def is_untouched(text: str) -> bool:
    found = _CHECKSUM.search(text)
    return found is not None and found[0] == _checksum(_CHECKSUM.sub(BLANK_CHECKSUM, text, count=1))


def _checksum(text: str) -> str:
    # Git and editors change line ends unasked, which is no edit.
    digest = hashlib.sha256(re.sub(r"\r\n?", "\n", text).rstrip("\n").encode())
    return f"checksum {digest.hexdigest()[:16]}"
