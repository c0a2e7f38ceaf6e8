"""Makes further training games from real chats: the edges that a chat names stay, and the others are dealt anew."""

import random
from collections.abc import Iterator, Sequence
from itertools import cycle, islice

from cpa.core.game import Game, views_of
from cpa.core.stopping import check_stop
from cpa.core.tasks import Edge
from cpa.environments.extensions.grounding import Grounding
from cpa.predictors.interface.examples import Example
from cpa.predictors.interface.spec import Spec
from cpa.predictors.mentions import named_edges


def _named(games: Sequence[Game], spec: Spec) -> Iterator[tuple[Game, set[Edge]]]:
    grounding = Grounding.of(spec.fitted_in)
    for game in games:
        yield game, {edge for view in views_of([game]) for edge in named_edges(spec.visible(view), grounding)}


def redrawn_games(training: Sequence[Example], count: int, spec: Spec) -> list[Game]:
    """The examples' games take turns. A predictor is given no test game, so it can redraw none."""
    environment = spec.fitted_in
    originals = list({example.view.game: example.truth.game for example in training if example.truth.game}.values())
    rng = random.Random(f"redraw/{spec.seed}")
    games = []
    for original, named in islice(cycle(_named(originals, spec)), count):
        check_stop()
        game = environment.redraw(original, named, rng)
        if game is None:
            break
        games.append(game)
    return games
