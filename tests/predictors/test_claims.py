"""What the listener understands of a conversation. A language model wrote the dialogues and their meanings."""

import random
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import cpa as api
from cpa.environments.crafting.environment import CRAFTING
from cpa.environments.crafting.simulator import simulate
from cpa.predictors import Listener
from cpa.predictors.listener import readings
from cpa.predictors.listener.crafting.chat.conversation import read_chat
from cpa.predictors.listener.mind import NOT_FOLLOWED
from cpa.predictors.listener.wording.classifier import meaning_of
from cpa.predictors.listener.wording.meanings import OnCell, OnRecipe
from cpa.predictors.listener.wording.sentences import written
from tests.predictors.dialogues.claims import RIGHT, WRONG_WAY, scored
from tests.predictors.dialogues.scoring import FOLDER, Judge, read, view_of

KINDS = read(FOLDER / "kinds.toml")


@pytest.fixture(scope="module", params=["before the fit", "after the fit"])
def judge(request):
    return Judge(simulate(40, 3) if request.param == "after the fit" else None)


@pytest.mark.parametrize("dialogue", KINDS, ids=lambda dialogue: " / ".join(dialogue["lines"]))
def test_each_kind_of_claim_means_what_it_should(judge, dialogue):
    assert judge.faults(dialogue) == []


@pytest.mark.slow
@pytest.mark.parametrize(("name", "share"), [("design", 0.93), ("held_out", 0.95)])
def test_most_varied_dialogues_are_wholly_right(name, share):
    judge, dialogues = Judge(), read(FOLDER / f"{name}.toml")
    assert sum(not judge.faults(dialogue) for dialogue in dialogues) >= share * len(dialogues)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["loose_crafting", "loose_matching"])
def test_loose_wordings_are_read_rightly_and_seldom_the_wrong_way(name):
    outcomes = [outcome for *_, outcome in scored(FOLDER / f"{name}.toml")]
    assert outcomes.count(RIGHT) >= 0.85 * len(outcomes) and outcomes.count(WRONG_WAY) <= 0.03 * len(outcomes)


def test_the_shipped_weights_know_the_shipped_sentences():
    for kind in (OnRecipe, OnCell):
        sample = random.Random(0).sample(written(kind), 300)
        assert sum(meaning_of(text, kind) is meaning for text, meaning in sample) >= 0.9 * len(sample)


def test_where_it_is_unsure_it_moves_nothing_and_says_so(monkeypatch):
    monkeypatch.setattr("cpa.predictors.listener.crafting.chat.clauses.meaning_of", lambda *_: None)
    view = view_of("blocks", ["2: gold frobs lime gronk green"])
    assert readings(CRAFTING, view.utterances, view.plan, 1) == [[NOT_FOLLOWED]]
    assert Listener("omk").predict(view) == Listener("omk").predict(view_of("blocks", []))


def test_a_denied_ingredient_is_about_the_recipe_that_was_named():
    view = view_of("blocks", ["1: how do i make gold?", "2: iron doesnt need cyan"])
    assert readings(CRAFTING, view.utterances, view.plan, 1)[1] == ["denies: iron block = cyan wool"]


def test_a_meaning_survives_games_that_contradict_it():
    def with_lies(game):
        lacked = [(player, product) for player in (1, 2) for product in game.hidden[player - 1]]
        first = game.utterances[0]
        return replace(game, utterances=tuple(replace(first, speaker=n, text=f"i know {made}") for n, made in lacked))

    corpus = simulate(40, 3)
    judge = Judge(replace(corpus, games=tuple(with_lies(game) for game in corpus.games if game.utterances)))
    before, after = (judge.lacks(view_of("blocks", lines))["iron block"] for lines in ([], ["2: i know iron"]))
    assert after < before / 2


def test_a_page_is_told_how_each_message_was_read():
    lines = [
        "2: gold block is not lime wool and green wool",
        "1: do you know iron?",
        "2: nope",
        "2: my cat ate the iron",
    ]
    view = view_of("blocks", lines)
    assert readings(CRAFTING, view.utterances, view.plan, 1) == [
        ["denies: gold block = lime wool + green wool"],
        ["asks if the other knows: the recipe of iron block"],
        ["lacks: the recipe of iron block"],
        [],
    ]


@pytest.mark.parametrize(
    "remark",
    [
        "what does lime take?",
        "can you get lime?",
        "grab the lime",
        "take this lime",
        "lime comes from birch planks",
        "i can't handle lime",
        "drop the lime here",
        "is cyan next?",
    ],
)
def test_talk_of_blocks_answers_no_question_on_a_recipe(remark):
    view = view_of("blocks", ["1: how do i make gold?", f"2: {remark}"])
    assert readings(CRAFTING, view.utterances, view.plan, 1)[1] == []


WORDS = "gold iron lime cyan and + = not no yes ? , . * or i you know how the first latter both nvm it is for but only"
WORDS += " except instead of swap sorry same everything that makes need have which either"
MESSAGES = st.tuples(st.sampled_from("12"), st.lists(st.sampled_from(WORDS.split()), max_size=7).map(" ".join))


@given(st.lists(MESSAGES.map(": ".join), max_size=6), st.sampled_from([1, None]))
def test_any_chat_is_read_and_no_reading_depends_on_a_later_message(lines, player):
    view = view_of("blocks", lines)
    whole, cut = (read_chat(chat, view.plan, player) for chat in (view.utterances, view.utterances[:-1]))
    said = [[[claim.in_words for claim in reading.claims] for reading in each] for each in (whole, cut)]
    assert said[0][:-1] == said[1]
    assert sum(chance for chance, _ in Listener("omk").predict(view).values()) == pytest.approx(4)


@pytest.mark.slow
@pytest.mark.parametrize("task", ["omk", "pmk", "knowledge"])
@pytest.mark.parametrize("environment", ["crafting", "matching"])
def test_each_rung_removes_one_thing(environment, task, matching):
    corpus = api.load_corpus(matching) if environment == "matching" else simulate(10, 3)
    views = [game.view(player) for game in corpus.games[:4] for player in (1, 2)]

    def predictions(change, **options):
        listener = Listener(task, options, environment=environment)
        if task == "knowledge":  # Its weights start from 0.
            listener.fit_on(corpus)
        return [listener.predict(replace(view, utterances=change(view.utterances))) for view in views]

    def swapped(chat):
        return tuple(replace(said, speaker=3 - said.speaker) for said in chat)

    def silent(chat):
        return ()

    if environment == "crafting" or task == "knowledge":
        assert predictions(swapped) != predictions(tuple)
        assert predictions(silent, speakers=False) != predictions(tuple, speakers=False)
    assert predictions(swapped, speakers=False) == predictions(tuple, speakers=False)
    assert predictions(silent, chat=False) == predictions(tuple, chat=False)
