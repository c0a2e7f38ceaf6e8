"""Does better ToM bring better CPA?"""

import streamlit as st

from cpa.core.tasks import CPA_TASKS
from cpa.experiments.correlation import learnt_nothing_note, panels
from cpa.predictors.interface.spec import NO_TOM
from cpa.report import exhibits
from cpa.report.scores import correlation_figure, point_id
from cpa.ui import address, browser, games, readings, show
from cpa.ui.ablations import choose_family
from cpa.ui.missing_runs import choose_setup, offer_runs
from cpa.ui.predictions import PlanPanel
from cpa.ui.session import current, link
from cpa.ui.text import notice, small, strong

results = current().results
st.title("Correlation")
with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    setup = choose_setup()
    family = choose_family(setup, "features", both_tasks=True)
    if setup.folds:
        over_seeds = st.toggle("Mean over seeds", True, disabled=True, help="With folds it is always the mean.")
    else:
        over_seeds = address.switch("Mean over seeds", "mean", help="In place of the seed that is best on validation.")
needed = [family.spec(task, tom) for task in CPA_TASKS for tom in (NO_TOM, *family.tom_tasks)]
offer_runs(
    f"{family.label} with each ToM feature",
    [run for spec in needed for run in setup.runs_of(spec) if family.is_current],
    "correlation",
)

shown = panels(results, family, over_seeds)
if not shown:
    raise address.Finished
points = {point_id(panel, game): (panel, game) for panel in shown for game in panel.points.index}
if all(panel.fit.r is None for panel in shown):
    notice(f"Every correlation is {shown[0].fit.note}. {family.predictor.tie_note}")
if caution := learnt_nothing_note(shown):
    notice(caution, "warning")


def open_point(point: str) -> None:
    address.write("point", point)
    st.session_state["point clicked"] = True


figure, table = exhibits.correlation(results, family, over_seeds)
chosen = address.read("point")
show.exhibit(figure, open_point, on_screen=correlation_figure(shown, family.tom_tasks, chosen) if chosen else None)
labels = {
    name: f"{panel.cpa_task.label} with {panel.tom_task.label} · {game}" for name, (panel, game) in points.items()
}
point = address.choose("Open a game", "point", {"none": "Click a point, or choose", **labels}, pin_default=False)
if point != st.session_state.get("shown point") and not address.is_opening():
    address.write("player", None)  # Each point opens on the player whose view changed most.
st.session_state["shown point"] = point

if point in points:
    panel, game_id = points[point]
    game = results.corpus.game(game_id)
    seed, changed = panel.example(game_id)
    tom, without, helped = (condition.source_for(game_id, seed) for condition in panel.conditions)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        player = games.choose_player(changed)
        sides = {"left": without.id, "right": helped.id}
        view = {"game": game_id, "player": player, "task": panel.cpa_task, "mode": "end"}
        link("predictions", "Open both on Predictions", **view, **sides)
    if over_seeds:
        small(f"The point is the mean over seeds. Shown is seed {seed}, whose gain is nearest to it.")
    *plans, talk = st.columns([3, 3, 2], gap="medium")
    titles = "without ToM", f"with {panel.tom_task.label} features"
    for column, run, title in zip(plans, (without, helped), titles, strict=True):
        with column:
            strong(f"{panel.cpa_task.label} {title}, seed {seed}")
            drawn = PlanPanel(run, game, player)
            drawn.draw(drawn.stored(), run.id, overall=False)
    with talk:
        strong("Chat")
        show.chat(game.messages, readings=readings.of_game(game, player))
    games.questions(game, panel.tom_task, tom)
    if st.session_state.pop("point clicked", False):
        browser.scroll_to("widget-point")

show.exhibit(table, titled=False)
