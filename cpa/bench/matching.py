"""How long the listener takes on reviewer matching: a fit, one view, and a typed what-if."""

import json
import random
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from cpa.analysis.asking import what_if
from cpa.analysis.scores.results import load_results
from cpa.bench.commands import seconds
from cpa.core.corpus import Corpus
from cpa.core.edits import Edit
from cpa.core.events import Utterance
from cpa.core.game import views_of
from cpa.core.splits import TEST
from cpa.core.view import View
from cpa.environments.matching.vocabulary import REVIEWERS, SIDE, grid_of
from cpa.environments.sources import load_corpus
from cpa.runs.jobs import training
from cpa.runs.spec_parsing import make_spec
from cpa.runs.worker.execute import run_now

_GAMES, _MESSAGES, _SHARE_SEEN = 100, 12, 0.4  # As in DialOp.
_WORDINGS = ("{} is great for {}.", "How about {} on {}?", "{} is bad at {}, and blank for me elsewhere.", "ok, {} {}")


def _random_line(number: int) -> dict[str, Any]:
    draw = random.Random(number)
    masks = {
        f"mask{player}": [[draw.random() < _SHARE_SEEN for _ in range(SIDE)] for _ in range(SIDE)] for player in (1, 2)
    }
    texts = [draw.choice(_WORDINGS).format(*draw.choice(grid_of(REVIEWERS))) for _ in range(_MESSAGES)]
    return masks | {
        "start_time": number,
        "table": [[draw.randrange(100) for _ in range(SIDE)] for _ in range(SIDE)],
        "scale1": 2,
        "scale2": 5,
        "action_log": [{"type": "message", "player": n % 2, "message": {"data": text}} for n, text in enumerate(texts)],
    }


def random_corpus(scratch: Path) -> Corpus:
    scratch.mkdir(parents=True, exist_ok=True)
    path = scratch / "optimization.jsonl"
    path.write_text("\n".join(json.dumps(_random_line(number)) for number in range(1, _GAMES + 1)), encoding="utf-8")
    return load_corpus(path)


def measure(scratch: Path) -> dict[str, float]:
    corpus = random_corpus(scratch)
    run = run_now(training(make_spec({"task": "omk", "model": "listener"}, corpus), corpus))
    source, views = load_results(corpus).runs[0], views_of(corpus.part(TEST))

    def typed_what_if(view: View) -> None:
        edit = Edit(added=(Utterance(view.duration - 1, 2, "Noah is dark green on GLUE"),))
        what_if.ask(source, view, [edit])
        what_if.explain(source, view, edit)

    return {
        "matching_fit_seconds": run.status().summary["fit_seconds"],
        "matching_view_seconds": median(seconds(partial(what_if.ask, source, view, [Edit()])) for view in views),
        "matching_what_if_seconds": median(seconds(partial(typed_what_if, view)) for view in views),
    }
