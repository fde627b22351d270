import os
import pty
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import treec
from tests.support.running import SPECS

WEATHER = SPECS / "play-soccer.csv"
TREEC = [sys.executable, "-m", "treec"]
OUTPUTS = ["a.py", "a.sql", "a.rules", "a.html"]


def test_several_outputs_carry_one_fingerprint_and_name_the_method(cli):
    result = cli(f"build {WEATHER} " + " ".join(f"-o {name}" for name in OUTPUTS))
    assert not result.out and result.err.startswith(
        "target: Play Soccer (the last column; choose another with --target)"
    )
    for name in OUTPUTS:
        assert (
            f"fingerprint {treec.load('a.rules').fingerprint}" in (head := Path(name).read_text()[:200])
            and "compact" in head
        )


def test_choosing_columns(cli):
    err = cli(f"build {WEATHER} --target wind --ignore Outlook --only Humidity,Outlook --type Humidity=text").err
    assert err.startswith("target: Wind\ntext: Humidity\n") and "Outlook (--ignore names it)" in err
    assert "did you mean `Outlook`?" in cli(f"build {WEATHER} --target Outlok", status=2).err


@pytest.mark.parametrize("name", OUTPUTS)
def test_only_treecs_own_untouched_files_are_overwritten(name, cli, write):
    build = f"build {WEATHER} -o {name}"
    write(name, "")
    cli(build)
    generated = Path(name).read_bytes()
    write(name, generated.replace(b"\n", b"\r\n"))
    cli(build)
    for foreign in (generated.replace(b"Sunny", b"Cloudy"), b"mine"):
        write(name, foreign)
        assert "--force" in cli(build, status=2).err and Path(name).read_bytes() == foreign
    cli(f"{build} --force")
    assert Path(name).read_bytes() == generated


def test_an_input_is_never_overwritten(cli, write):
    write("a.rules", "otherwise a")
    Path("link.rules").symlink_to("a.rules")
    write("a.csv", "x\n1\n")
    for line in (
        "build a.rules -o link.rules --force",
        "simplify a.rules -o ./a.rules --force",
        "predict a.rules a.csv -o a.csv",
    ):
        assert "never overwrites" in cli(line, status=2).err


def test_a_failed_build_writes_nothing(cli, write):
    write("clash.rules", "if a > 1 and A > 1 then x")
    cli("build clash.rules -o a.py -o a.sql", status=2)
    cli("build clash.rules -o a.py -o nowhere/a.rules", status=2)
    write("late.csv", "a,A\n1,1\nx,1\n")
    cli("predict clash.rules late.csv -o out.csv", status=2)
    assert sorted(os.listdir()) == ["clash.rules", "late.csv"]


def test_a_users_template(cli, write):
    cli(f"build {SPECS}/shipping.csv --decision-table --template {SPECS}/markdown.j2 -o a.md -o a.py")
    assert (
        "| freight | weight > 30 | freight |" in Path("a.md").read_text() and "def predict" in Path("a.py").read_text()
    )
    assert "a.j2:2:" in cli(f"build {WEATHER} --template " + write("a.j2", "\n{% if %}"), status=2).err
    assert "'nope' is undefined" in cli(f"build {WEATHER} --template " + write("a.j2", "{{ nope }}"), status=2).err


def test_a_template_from_a_pipe_is_read_once(cli):
    reading, writing = os.pipe()
    os.write(writing, b"{{ rules.count }} rules")
    os.close(writing)
    cli(f"build {SPECS}/audit/mended.rules --template /dev/fd/{reading} -o a.md -o b.md")
    os.close(reading)
    assert Path("a.md").read_text() == Path("b.md").read_text() == "5 rules"


def test_several_files_to_check(cli, write):
    result = cli(f"check {write('a.rules', 'if x')} {SPECS}/audit/faulty.rules {SPECS}/audit/mended.rules", status=2)
    assert (
        "a.rules:1:" in result.err
        and "faulty.rules:" in result.out
        and "mended.rules: 5 rules, 6 conditions: no findings" in result.out
    )


def test_control_characters_never_reach_the_terminal(cli, write):
    write("a.csv", "na\x1b[2Jme,y\x07\n" + "\x1b[31ma,\x9bp\nb,q\n" * 20)
    for line in (
        "build a.csv --tree --trace -o a.rules",
        "check a.rules --data a.csv",
        "build a.csv",
        "simplify a.rules",
    ):
        assert all(char.isprintable() or char == "\n" for char in "".join(cli(line)[1:]))
    assert "\x1b" not in cli("build a.csv --target nope", status=2).err


def test_help_imports_no_heavy_library():
    for arguments in (["--help"], ["--version"], ["build", "--help"]):
        result = subprocess.run(
            [sys.executable, "-X", "importtime", *TREEC[1:], *arguments], capture_output=True, text=True, check=True
        )
        assert "treec" in result.stdout and "click" in result.stderr
        assert not any(library in result.stderr for library in ("numpy", "polars", "jinja2", "lark"))


def on_terminal(command, **environment):
    leader, follower = pty.openpty()
    with subprocess.Popen(
        command, stdout=follower, stderr=follower, env={**os.environ, "NO_COLOR": "", "TERM": "xterm", **environment}
    ):
        os.close(follower)
        output = b""
        try:
            while chunk := os.read(leader, 4096):
                output += chunk
        except OSError:  # how Linux ends a terminal
            pass
    os.close(leader)
    return output


def test_colour_only_on_a_terminal():
    command = [*TREEC, "check", str(SPECS / "audit/faulty.rules")]
    assert b"\x1b[31m" in on_terminal(command)
    assert b"\x1b" not in on_terminal(command, NO_COLOR="1") + subprocess.run(command, capture_output=True).stdout


def test_a_progress_bar_for_work_that_takes_over_a_second():
    script = "import time\nfrom treec.cli.console import progress_bar\nwith progress_bar('toiling'): time.sleep({})"
    assert b"toiling" in on_terminal([sys.executable, "-c", script.format(1.5)])
    assert not on_terminal([sys.executable, "-c", script.format(0)])


@pytest.fixture
def long_prediction(write):
    return [*TREEC, "predict", write("a.rules", "if x > 1 then a"), write("a.csv", "x,z\n" + "1,2\n" * 200_000)]


def test_a_closed_pipe_is_quiet(long_prediction):
    with subprocess.Popen(long_prediction, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(10)
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_is_an_error_without_a_traceback(long_prediction):
    import resource

    for command in (long_prediction, [*TREEC, "build", "a.rules"]):
        with open("/dev/full", "wb") as full:
            result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
        assert result.returncode == 2 and result.stderr.count("\n") == 1 and "No space left" in result.stderr
    result = subprocess.run(
        [*long_prediction, "-o", "out.csv"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert result.returncode == 2 and "out.csv: cannot be written" in result.stderr
    assert sorted(os.listdir()) == ["a.csv", "a.rules"]


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_file(sent, write):
    command = [*TREEC, "predict", write("a.rules", "if x > 1 then a"), "-", "-o", "out.csv"]
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while len(os.listdir()) == 1 and process.poll() is None:
            time.sleep(0.05)
        time.sleep(0.2)
        process.send_signal(sent)
        assert process.wait(30) == 130 and b"Traceback" not in process.stderr.read()
    assert os.listdir() == ["a.rules"]
