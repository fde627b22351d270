"""The `treec` command. Exit 0: fine. Exit 1: a fault or a difference was found. Exit 2: it could not run or finish."""

import errno
import gc
import io
import os
import re
import signal
import sys
from contextlib import suppress

import click

import treec
from treec.cli import auditing, building
from treec.cli.console import tell
from treec.errors import TreecError, visible
from treec.io.reads import recording_reads


@click.group(
    commands=[building.build, building.predict, auditing.check, auditing.diff, auditing.simplify, auditing.verify],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(treec.__version__, prog_name="treec", message="%(prog)s %(version)s")
def treec_command() -> None:
    """Compile a table of examples into rules that a person can audit, and into Python and SQL that mean the same.

    \b
    Examples:
      treec build loans.csv -o policy.rules -o policy.py -o policy.sql
      treec check policy.rules --data loans.csv
      treec diff policy.rules deployed.sql
    """


def run(arguments: list[str]) -> int:
    try:
        with recording_reads():
            return int(treec_command.main(arguments, "treec", standalone_mode=False, obj=arguments) or 0)
    except TreecError as error:
        tell(f"error: {error}\n")
    except click.ClickException as error:
        from treec.engines.url import Url

        error.show(usage := io.StringIO())
        tell(re.sub(r"\S+://\S+", lambda url: Url(url[0]).shown, usage.getvalue()))
    except click.Abort:
        tell("interrupted\n")
        return 130
    except MemoryError:
        tell("error: there is not enough memory\nhint: with --db duckdb:// --table FILE, treec holds only a sample\n")
    except OSError as error:
        reason = "standard output is closed" if error.errno == errno.EBADF else error.strerror or error
        tell(f"error: {visible(str(reason))}\n")
    return 2


def _stand_in_for_closed_streams() -> None:
    """Otherwise the next file to be opened would take the stream's number. A result still cannot be written."""
    for name, access, mode in (("stdin", os.O_RDONLY, "r"), ("stdout", os.O_RDONLY, "w"), ("stderr", os.O_WRONLY, "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode))


def main() -> None:
    _stand_in_for_closed_streams()
    # A run is short and makes few cycles, and the collector would walk every rule and module again and again.
    gc.set_threshold(200_000, 50, 50)
    # The matrices here are small, and idle BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Most arrays are soon freed, and Linux may stall to find huge pages for each.
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        status = run(sys.argv[1:])
    except SystemExit:  # how click ends when the reader of a pipe has gone
        status = 141
    with suppress(OSError):  # a full disk or a closed pipe has been reported already
        sys.stdout.flush()
        sys.stderr.flush()
    # Every file is closed by now, and tidying up the interpreter would add a twentieth to a small job.
    os._exit(status)
