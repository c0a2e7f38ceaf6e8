"""Commands that look inside a network."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from cpa.cli.output import (
    DeviceOption,
    ForceOption,
    JsonOption,
    RayOption,
    ReuseOption,
    WorkersOption,
    aligned,
    emit,
    open_corpus,
)
from cpa.cli.waiting import run_on_workers
from cpa.environments.extensions.wording import note_on

if TYPE_CHECKING:
    from cpa.runs.jobs import Method

RunArgument = Annotated[
    str, typer.Argument(help="A run's id, which stands for all its seeds and folds. With --task, a model's name.")
]
ConceptOption = Annotated[str, typer.Option(help="partner-knows, partner-alone-knows, or a ToM task.")]
SiteOption = Annotated[list[str] | None, typer.Option("--site", help="Only this site; any number.")]
CorpusOption = Annotated[
    str | None, typer.Option(help="By default the run's own, or for a model's name the simulated one.")
]
TaskOption = Annotated[str | None, typer.Option(help="The one that the named model was trained on.")]
_ABOUT: dict["Method", str] = {
    "probe": "Can a concept be read from a network's sites, better than from its input?",
    "erase": "Does erasing a concept at a site cost more than a control edit?",
}


def _command(method: "Method") -> Callable[..., None]:
    def command(
        run: RunArgument,
        concept: ConceptOption = "partner-knows",
        sites: SiteOption = None,
        corpus: CorpusOption = None,
        task: TaskOption = None,
        force: ForceOption = False,
        reuse: ReuseOption = False,
        workers: WorkersOption = None,
        ray: RayOption = None,
        device: DeviceOption = "auto",
        as_json: JsonOption = False,
    ) -> None:
        from cpa.analysis.experiments.looking_inside import find_network, look_inside
        from cpa.report.words import inside as inside_words

        network = find_network(run, open_corpus(corpus) if corpus else None, task)
        run_all = partial(run_on_workers, title=method, device=device, workers=workers, ray=ray)
        look = look_inside(network, method, concept, sites or (), run_all, reuse=reuse, force=force)
        if method == "probe":
            rows = inside_words.probe_rows(look)
            table = aligned(rows, ["site", "input", "auc", "low", "high"])
            answer = f"Is it there? {inside_words.presence_answer(look)}"
        else:
            rows = inside_words.erase_rows(look)
            table = aligned(
                rows, ["site", "difference", "low", "high", "control", "verdict", "residual", "used", "steered_rightly"]
            )
            answer = f"Is it used? {inside_words.use_answer(look)}"
        title = f"{network.task.label} · {network.full_label}, on {network.corpus.name}"
        notes = [*inside_words.cautions(look), note_on(network.corpus)]
        emit(as_json, rows, filter(None, [title, *table, answer, *notes]))

    return command


def add_commands(app: typer.Typer) -> None:
    """The two have the same arguments."""
    for method, about in _ABOUT.items():
        app.command(method, help=about)(_command(method))
