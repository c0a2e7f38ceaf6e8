"""The `cpa` command. Each command imports what it needs when it runs, so that quick ones start quickly."""

import atexit
import gc
import sys

import typer

from cpa.cli import corpora, inside, people, playing, running, sharing, studies
from cpa.cli.output import warn
from cpa.core.errors import CpaError

app = typer.Typer(
    help="Theory of Mind and collaborative plan acquisition in MindCraft.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command("app", context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(running.dashboard)
for command in (
    *(corpora.games, corpora.show, corpora.simulate, corpora.export, corpora.download),
    *(running.train, running.predict, running.import_, running.runs, running.doctor),
    *(playing.play, playing.teams, people.host, people.people, people.withdraw),
    *(studies.study, sharing.compare, studies.report, sharing.note, sharing.pack, sharing.unpack, studies.bench),
):
    app.command(command.__name__.rstrip("_"))(command)
inside.add_commands(app)


def main() -> None:
    atexit.register(gc.freeze)  # Or leaving waits for a collection of all that was loaded.
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # A Windows pipe cannot show all that players type.
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="cpa")
    except CpaError as error:
        warn(f"Error: {error}")
        sys.exit(2)
    except OSError as error:
        warn(f"Error: {error}. Check the path, its permissions and the free disk space.")
        sys.exit(2)
