"""The command line. Commands import the numerical stack when they run, so that --help is quick."""

import io
import logging
import os
import signal
import sys
import warnings
from collections.abc import Callable
from typing import Annotated

import typer

import whyrec
from whyrec.cli import (
    analysis,
    concepts,
    demo,
    evaluate,
    fetch,
    fit,
    init,
    placements,
    recommend,
    reproduce,
    serve,
    suggest,
)
from whyrec.cli.help import Command, Group
from whyrec.cli.output import say
from whyrec.cli.spelling import messages_of_a_command
from whyrec.errors import InputError, MissingExtraError, log

app = typer.Typer(
    cls=Group,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _register(panel: str, *commands: Callable[..., None]) -> None:
    for command in commands:
        app.command(cls=Command, rich_help_panel=panel)(command)


_register(
    "Recommending",
    demo.demo,
    init.init,
    fit.fit,
    recommend.recommend,
    recommend.explain,
    recommend.similar,
    recommend.together,
    analysis.score,
    analysis.audience,
)
_register("Keeping fresh", serve.serve, fit.update, fit.refit)
_register("Placements", placements.page, placements.results)
_register("Data", fit.inspect, fetch.fetch_facts, suggest.suggest_facts)
_register("Judging", evaluate.evaluate, analysis.overview)
_register("Formal concepts", concepts.concepts, concepts.rules, concepts.factorize)
app.add_typer(reproduce.reproduce, name="reproduce", rich_help_panel="Judging")


def _print_version(asked: bool) -> None:
    if asked:
        print(whyrec.__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Recommendations that say why. Start with: whyrec demo"""


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def main() -> None:
    # An orderly exit removes the partial files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):  # The locale's encoding may lack some letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    log.addHandler(_Notices())
    log.setLevel(logging.INFO)
    warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
    try:
        try:
            with messages_of_a_command():
                app(prog_name="whyrec")
        finally:
            sys.stdout.flush()
    except (InputError, MissingExtraError) as error:
        say(f"Error: {error}")
        sys.exit(2)
    except OSError as error:
        # Python flushes standard output again as it exits, and would report the fault twice.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            say(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
        sys.exit(1)
    except MemoryError:
        say("Error: out of memory.")
        sys.exit(1)
