"""The command line. Each command imports what it needs when it runs, so that --help is instant."""

import io
import logging
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from clintag.cli import corpora, reports, tagging, training
from clintag.corpus import extras
from clintag.corpus.errors import ClintagError
from clintag.render.terminal import InertFormatter, inert

app = typer.Typer(
    help="Finds medical mentions in Spanish and French text and codes them.",
    no_args_is_help=True,
    add_completion=False,
    # A pretty traceback would print local variables, and with them patient text.
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(tagging.tag, tagging.normalize),
    *(training.train, training.cv, training.embeddings, training.combine, training.ablate, training.tune),
    *(reports.score, reports.compare),
    *(corpora.download, corpora.inspect, corpora.convert),
):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"clintag {version('clintag')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


def main() -> None:
    # As the files are, whatever the locale: it may have no accents.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    log = logging.getLogger("clintag")
    log.handlers = [logging.StreamHandler()]
    log.handlers[0].setFormatter(InertFormatter())
    log.setLevel(logging.INFO)
    try:
        with extras.explained():
            app(prog_name="clintag")
    except ClintagError as error:
        # Make names a file in which to be told what to install, and then runs the command again.
        if isinstance(error, extras.NotInstalled) and (needs := os.environ.get("CLINTAG_NEEDS")):
            Path(needs).write_text(str(error.name), "utf-8")
            sys.exit(1)
        sys.exit(inert(f"clintag: {error}"))
    except MemoryError:
        sys.exit(
            "clintag: the machine ran out of memory. Free some, or give smaller inputs, and run the command again."
        )
    except OSError as error:
        where = f"{os.fsdecode(error.filename)}: " if isinstance(error.filename, str | bytes | os.PathLike) else ""
        sys.exit(inert(f"clintag: {where}{error.strerror or error}. Put that right, and run the same command again."))
