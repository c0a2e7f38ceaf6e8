"""Does better ToM bring better CPA?"""

import streamlit as st

from cpa.analysis.asking.ability import can_train
from cpa.analysis.experiments.correlation import CorrelationPanel, panels
from cpa.core.tasks import CPA_TASKS
from cpa.predictors.interface.spec import NO_TOM
from cpa.report.exhibits import study as exhibits
from cpa.report.figures.scores import correlation_figure, point_id
from cpa.report.words.answers import correlation_answer
from cpa.report.words.notes import learnt_nothing_note
from cpa.ui import address, browser, explanations, games, show, side_by_side
from cpa.ui.ablations import choose_family
from cpa.ui.fragments import draw_alone
from cpa.ui.missing_runs import choose_setup, is_one_of, offer_runs, still_training
from cpa.ui.predictions import Prediction
from cpa.ui.session import current, link, next_steps
from cpa.ui.text import Opening, small, terms

QUESTION = "Does Theory of Mind help more in the games where it is more accurate?"
TERMS = ("ToM", "OMK", "PMK", "F1")
ONWARD = ("ablations", "See whether ToM features help on average", {"tab": "features"})


def open_point(point: str) -> None:
    address.write("point", point)
    st.session_state["point clicked"] = True


def draw_game(panel: CorrelationPanel, game_id: str, over_seeds: bool) -> None:
    """With and without the ToM features."""
    seed, changed = panel.example(game_id)
    tom, without, helped = (condition.source_for(game_id, seed) for condition in panel.conditions)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        player = games.choose_player(changed)
        sides = {"left": without.id, "right": helped.id}
        view = {"game": game_id, "player": player, "task": panel.cpa_task, "mode": "end"}
        link("predictions", "Open both on Predictions", **view, **sides)
    if over_seeds:
        small(f"The point is the mean over seeds. Shown is seed {seed}, whose gain is nearest to it.")
    predictions = {"left": Prediction(without, game_id, player), "right": Prediction(helped, game_id, player)}
    side_by_side.draw(predictions, {"left": "Without ToM", "right": f"With {panel.tom_task.label} features"})
    games.questions(current().corpus.game(game_id), panel.tom_task, tom)
    if st.session_state.pop("point clicked", False):
        browser.scroll_to("widget-point")


def offer_games(shown: list[CorrelationPanel], over_seeds: bool) -> None:
    points = {point_id(panel, game): (panel, game) for panel in shown for game in panel.points.index}
    labels = {
        name: f"{panel.cpa_task.label} with {panel.tom_task.label} · {game}" for name, (panel, game) in points.items()
    }
    point = address.choose("Open a game", "point", {"none": "Click a point, or choose", **labels})
    # Each point opens on the player whose view changed most.
    address.clear_on_change("shown point", point, ["player"])
    if point in points:
        draw_game(*points[point], over_seeds)


def draw() -> None:
    results = current().results
    opening = Opening("Correlation", QUESTION)
    choices, screen = st.container(horizontal=True, vertical_alignment="center"), st.container()
    further = st.container(horizontal=True, vertical_alignment="bottom")
    with choices:
        setup = choose_setup()
        family = choose_family(setup, "features", further, both_tasks=True)
    with further:
        hint = "In place of the seed that is best on validation."
        over_seeds = bool(setup.folds) or address.switch("Mean over seeds", "mean", help=hint)
    needed = [family.spec(task, tom) for task in CPA_TASKS for tom in (NO_TOM, *family.tom_tasks)]
    runs = [run for spec in needed for run in setup.runs_of(spec) if can_train(run)]
    with screen:
        offer_runs(f"{family.name} with each ToM feature", runs, "correlation")

    shown = panels(results, family, over_seeds)
    waiting = still_training(is_one_of(needed))
    if not shown:
        opening.answer(waiting or "There is no answer yet, since the runs that it takes have not finished.")
        terms(*TERMS)
        next_steps(ONWARD)
        return
    opening.answer(waiting or f"{correlation_answer(shown)} {learnt_nothing_note(shown)}".strip())
    figure, table = exhibits.correlation(results, family, over_seeds)
    chosen = address.read("point")
    with_choice = correlation_figure(shown, family.tom_tasks, chosen) if chosen else None
    with screen:
        show.exhibit(figure, open_point, titled=False, on_screen=with_choice, key="correlation")
        if all(panel.fit.r is None for panel in shown) and family.predictor.tie_note:
            small(family.predictor.tie_note)
        explanations.family(family, *TERMS, "CPA")
    offer_games(shown, over_seeds)
    show.exhibit(table, titled=False, key="correlation-table")
    next_steps(ONWARD)


draw_alone(draw)
