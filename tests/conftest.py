import gc
import os
import shlex
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support.running import ENGINES, engine_named
from treec.cli.main import run

# Young garbage goes while it is still in the processor's cache, and the libraries' objects are seldom walked.
gc.set_threshold(10_000, 50, 50)
# Idle BLAS threads would spin on another worker's core. The workers start after this, and inherit it.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Without bytecode, each of the many processes that the tests start would compile treec anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write():
    def write(name, content):
        Path(name).unlink(missing_ok=True)  # ext4 would flush a file that is overwritten, and wait for the disk
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write


@pytest.fixture
def cli(capsysbinary):
    """Runs a command line in this process, and fails the test on any status but the expected one."""

    def cli(line, status=0):
        capsysbinary.readouterr()
        result = Result(run(shlex.split(line)), *(stream.decode() for stream in capsysbinary.readouterr()))
        assert result.status == status, result
        return result

    return cli


@pytest.fixture(params=ENGINES)
def engine(request):
    with engine_named(request.param) as engine:
        yield engine
