"""Compiled templates and grammars are kept only where no one else can put any."""

import os
import tempfile

import pytest

from treec.io.cache import grammar_cache


@pytest.mark.parametrize("fault", [None, "open", "link", "file", "foreign"])
def test_only_a_private_folder_is_used(fault, tmp_path, monkeypatch):
    user = os.getuid() + (fault == "foreign")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(os, "getuid", lambda: user)
    folder = tmp_path / f"treec-cache-{user}"
    if fault == "open":
        folder.mkdir()
        folder.chmod(0o777)
    elif fault == "link":
        (tmp_path / "other").mkdir(0o700)
        folder.symlink_to(tmp_path / "other")
    elif fault == "file":
        folder.touch(0o700)
    assert grammar_cache("rules") == (False if fault else str(folder / "rules.cache"))
