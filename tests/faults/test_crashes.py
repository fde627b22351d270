"""A damaged or odd environment gives a result or a message, never a traceback."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

TREEC = f"{sys.executable} -m treec"


def shell(line, **options):
    return subprocess.run(line, shell=True, capture_output=True, text=True, **options)


def at_home_in(folder):
    return os.environ | {"HOME": str(folder), "XDG_CACHE_HOME": str(folder / "cache")}


def test_a_home_that_cannot_hold_a_cache_is_done_without(write):
    line = f"{TREEC} build {write('a.rules', 'otherwise a')}"
    assert "otherwise a" in shell(line, env=at_home_in(Path("a.rules").resolve())).stdout


def test_a_damaged_template_cache_is_written_anew(write):
    line, environment = f"{TREEC} build {write('a.rules', 'otherwise a')}", at_home_in(Path.cwd())
    first, cached = shell(line, env=environment), list(Path().rglob("*.cache"))
    for path in cached:
        path.write_bytes(path.read_bytes()[:20])
    assert cached and shell(line, env=environment).stdout == first.stdout != ""


@pytest.mark.parametrize(
    ("line", "status", "says"),
    [
        ("build a.rules -o a.py >&-", 0, "wrote a.py"),
        ("build a.rules -o a.py 2>&-", 0, ""),
        ("build a.rules -o a.py 2>/dev/full", 0, ""),
        ("build a.rules >&-", 2, "standard output is closed"),
        ("check a.rules >&-", 2, "standard output is closed"),
        ("build - <&-", 2, "empty"),
        ("build absent.rules 2>&-", 2, ""),
    ],
)
def test_a_closed_stream(line, status, says, write):
    write("a.rules", "otherwise a")
    result = shell(f"{TREEC} {line}")
    assert result.returncode == status and says in result.stderr and "Traceback" not in result.stderr
    assert Path("a.py").exists() == ("a.py" in line)


def test_an_output_that_is_a_loop_of_links(cli, write):
    Path("a.py").symlink_to("b.py"), Path("b.py").symlink_to("a.py")
    assert "a.py: cannot be written" in cli(f"build {write('a.rules', 'otherwise a')} -o a.py", status=2).err
