"""What is this, and what did we find?"""

import streamlit as st

from cpa.analysis.experiments.ablation import ablation, families
from cpa.analysis.scores.scoreboard import standings
from cpa.core.errors import counted, listed
from cpa.core.tasks import CPA_TASKS
from cpa.environments.extensions.wording import Wording, note_on
from cpa.environments.registry import downloads, is_the_papers
from cpa.predictors.interface.declaration import TOM_INPUTS
from cpa.report.exhibits import study as exhibits
from cpa.report.viewer.chat_data import messages_data
from cpa.report.viewer.pictures import task_picture
from cpa.report.words.answers import against_rules_answer
from cpa.report.words.headline import has_a_role, scores_sentence, tom_sentences
from cpa.runs.store import State
from cpa.ui import explanations, findings, games, show, viewer
from cpa.ui.download import download_button
from cpa.ui.missing_runs import choose_setup, is_one_of, is_plain, offer_study, still_training
from cpa.ui.session import current, next_steps
from cpa.ui.text import Opening, heading, paragraph, small

session = current()
corpus, results = session.corpus, session.results
environment = corpus.environment
wording = Wording.of(environment)
opening = Opening("Does Theory of Mind help to acquire a plan?", "")
study_place = st.container()

words, picture = st.columns([2, 3], gap="large")
example, player, exchange = games.telling_example(corpus)
with words:
    st.markdown(
        f"{wording.introduction} Filling in that plan is called collaborative plan acquisition (**CPA**). "
        "From one player's side, a model looks for the links of the plan, or *edges*, that are missing:\n"
        "- those that this player lacks: own missing knowledge (**OMK**);\n"
        "- those that the partner lacks: partner's missing knowledge (**PMK**).\n\n"
        "Does it do better with a Theory of Mind (**ToM**): a model of what the partner knows, has done or intends?"
    )
    parts = {name: corpus.has(letter) for letter, name in environment.modalities.items()}
    parts["in-game questions"] = corpus.has_questions
    contents = listed([name if present else f"no {name}" for name, present in parts.items()])
    small(f"Corpus: {corpus.name}. It has {counted(len(corpus.games), 'game')}, with {contents}. {note_on(corpus)}")
    next_steps(("predictions", "See predicted edges", {}), ("games", "Browse the games", {}), key="first-steps")
with picture:
    about = f"Player {player} learns of a missing edge in this piece of the chat." if exchange else ""
    panel = viewer.Panel("example", f"An example: game {example.id}", task_picture(environment, example, player), about)
    viewer.draw([panel], messages_data(exchange, environment, {}) or None)

heading("Findings so far")
setup = choose_setup()
waiting = still_training(has_a_role)
on_tom = [] if waiting else tom_sentences(results, setup)
ablations = [
    ablation(results, family, task)
    for kind in TOM_INPUTS
    for family in families(results, setup, kind)
    for task in CPA_TASKS
    if not family.variants
]
ablations = [subsets for subsets in ablations if not still_training(is_one_of(subsets.family.specs))]
has_contrasts = any(subsets.contrasts for subsets in ablations)
if on_tom:
    opening.answer(on_tom[0], points=on_tom[1:])
elif has_contrasts:
    opening.answer(waiting or "The answer takes one of our models with all ToM inputs. The runs so far are below.")
else:
    opening.answer(waiting or "No run has tested this yet.")
is_interrupted = any(status.state is State.STOPPED for _, status in session.jobs)
if not on_tom or session.active or is_interrupted:
    with study_place:
        if is_the_papers(environment):
            offer_study("the starter study, which fills every page", session.study("starter"))
        else:
            offer_study("our network with and without learned ToM features", session.study("features"))

if not still_training(is_plain(CPA_TASKS)) and (scores := scores_sentence(results, setup)):
    paragraph(f"{scores} {against_rules_answer(results, setup, CPA_TASKS)}")
scores_figure, *score_tables = exhibits.scoreboard(results, setup, False)
show.exhibit(scores_figure)
scored = [condition for task in CPA_TASKS for condition in standings(results, setup, task)]
explanations.predictors((condition.spec.predictor for condition in scored), environment, "F1")
small(wording.scores_note)
if corpus.simulated:
    small("We wrote the simulator's sentences, so a score from its text is no separate evidence.")
if environment.has_plan_quality:
    show.exhibit(score_tables[-1])

if has_contrasts:
    heading("Does ToM input help?")
    findings.headlines(ablations)
    small(
        f"Corpus {corpus.name}; {setup.in_words}. p allows for trying several choices of ToM input. {note_on(corpus)}"
    )

for download in downloads().values():
    heading(f"The real {download.title} corpus")
    download_button(download)

next_steps(("ablations", "See the evidence on ToM", {"tab": "features"}), ("train", "Train a model of your own", {}))
