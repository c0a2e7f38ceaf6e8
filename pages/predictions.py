"""Which edges did it get right, and why?"""

import streamlit as st

from cpa.analysis.asking.choices import rival, sources
from cpa.analysis.scores.sources import Source
from cpa.core.game import Game
from cpa.core.tasks import CPA_TASKS, THRESHOLD, Task
from cpa.environments.extensions.wording import Wording, note_on
from cpa.predictors.scoring import f1_by_game
from cpa.report.words import glossary
from cpa.ui import address, explanations, games, side_by_side, what_if
from cpa.ui.fragments import draw_alone
from cpa.ui.missing_runs import offer_feeders, offer_inference, offer_runs
from cpa.ui.predictions import Prediction
from cpa.ui.session import current, next_steps
from cpa.ui.text import UNLABELLED, Opening

QUESTION = "Which missing links of the plan (edges) does a predictor find, and why?"
SIDES = ("left", "right")


def offer_first_models() -> None:
    session = current()
    untrained = [task for task in CPA_TASKS if not sources(session.results, task)[0].run]
    offer_inference(untrained)
    offer_runs("the first models (rules are shown meanwhile)", session.first_specs(untrained), "first")


def choose_what_if() -> bool:
    # "time" opens with the replay already loaded, and is otherwise the same as "end".
    modes = {"time" if address.read("mode") == "time" else "end": "Replay", "what-if": "What if"}
    return address.choose("Chat", "mode", modes, buttons=True, **UNLABELLED) == "what-if"


def choose_tasks(is_what_if: bool, players: tuple[int, ...]) -> tuple[Task, ...]:
    """One for each predictor. A what-if needs both panels for one predictor, and so do two players."""
    if is_what_if or len(players) > 1:
        usual = Task.OMK if is_what_if else Task.PMK
        return (address.task("Task", "task", CPA_TASKS, default=usual, buttons=True, **UNLABELLED),)
    labels = {"both": "OMK and PMK", "omk": "Compare on OMK", "pmk": "Compare on PMK"}
    chosen = address.choose("Task", "task", labels, buttons=True, **UNLABELLED)
    return CPA_TASKS if chosen == "both" else (Task(chosen), Task(chosen))


def choose_predictors(tasks: tuple[Task, ...]) -> dict[str, Source]:
    """By side."""
    chosen: dict[str, Source] = {}
    for side, task in zip(SIDES, tasks, strict=False):
        offered = sources(current().results, task)
        by_id = {predictor.id: predictor for predictor in offered}
        labels = {name: f"{task.label} · {predictor.in_words}" for name, predictor in by_id.items()}
        usual = rival(offered, chosen["left"]).id if chosen else None
        name = address.choose(f"The {side} predictor", side, labels, default=usual, **UNLABELLED)
        chosen[side] = by_id[name]
    return chosen


def choose_threshold(chosen: dict[str, Source]) -> float:
    if not any(predictor.spec.predictor.threshold for predictor in chosen.values()):
        return THRESHOLD
    looks = {"step": 0.01, "help": glossary.tip("threshold"), "width": 150}
    return float(address.number(st.slider, "Threshold", "threshold", 0.0, 1.0, THRESHOLD, **looks))


def choose_order(lead: Source) -> dict[str, float] | None:
    """Each game's F1, if the worst are to come first."""
    hint = "Sorts the games by the first predictor's F1."
    worst_first = len(lead.covered) > 1 and address.switch("Worst games first", "worst", help=hint)
    return f1_by_game(lead.all_scores).to_dict() if worst_first else None


def predictions_of(
    game: Game, chosen: dict[str, Source], players: tuple[int, ...], threshold: float
) -> dict[str, Prediction]:
    """By side. A predictor that has not predicted on this game offers to."""
    covered = {side: predictor for side, predictor in chosen.items() if side_by_side.is_covered(predictor, game, side)}
    if len(players) > 1 and covered:
        sides = zip(SIDES, players, strict=True)
        return {side: Prediction(covered["left"], game.id, player, threshold) for side, player in sides}
    return {side: Prediction(predictor, game.id, players[0], threshold) for side, predictor in covered.items()}


def draw() -> None:
    corpus = current().corpus
    environment = corpus.environment
    opening = Opening("Predictions", QUESTION)
    offer_first_models()
    with st.container(horizontal=True, vertical_alignment="center"):
        game_place = st.container()  # It is filled last, since the games' order depends on the predictor.
        is_what_if = choose_what_if()
        players = (games.choose_player(**UNLABELLED),) if is_what_if else games.choose_players(**UNLABELLED)
        tasks = choose_tasks(is_what_if, players)
    with st.container(horizontal=True, vertical_alignment="center"):
        chosen = choose_predictors(tasks)
        lead = chosen["left"]
        threshold = choose_threshold(chosen)
        scores = choose_order(lead)
    with game_place:
        game = games.choose_game(corpus, corpus.splits_for(lead.fold), scores, lead.covered, **UNLABELLED)

    predictions = predictions_of(game, chosen, players, threshold)
    offer_feeders(predictor.run for predictor in chosen.values())
    if predictions and is_what_if:
        opening.answer(what_if.before_and_after(predictions["left"]))
    elif predictions:
        opening.answer(side_by_side.outcome(list(predictions.values())))
        side_by_side.draw(predictions, with_workings=True)

    note = f"{Wording.of(environment).viewer_note} Corpus {corpus.name}. {note_on(corpus)}"
    declared = (predictor.spec.predictor for predictor in chosen.values())
    explanations.predictors(declared, environment, "OMK", "PMK", "ToM", "F1", note=note)
    next_steps(
        ("compare", "Compare predictors over all test games", {"task": lead.task}),
        ("games", "See this game's questions", {"game": game.id}),
    )


draw_alone(draw)
