import pytest

from cpa.analysis.asking.choices import sources
from cpa.analysis.asking.replay import chat_order, moments, replay
from cpa.analysis.asking.what_if import ask
from cpa.analysis.scores.results import load_results
from cpa.core.tasks import Task
from cpa.environments.sources import load_corpus
from cpa.ui.chat import moment_address, moment_at
from tests.lab_games import write_lab
from tests.support import SMALL, train


@pytest.fixture(params=["simulated", "matching", "tables"])
def corpus(request, matching, tmp_path):
    places = {"simulated": SMALL, "matching": matching, "tables": write_lab(tmp_path / "lab", range(3))}
    return load_corpus(places[request.param])


def test_a_moment_holds_exactly_the_messages_that_have_been_sent(corpus):
    for game in corpus.games:
        view = game.view(1)
        timeline = moments(corpus, game.id)
        assert [moment.place for moment in timeline if moment.place is not None] == chat_order(game)
        for moment in timeline:
            sent = [view.utterances[place] for place in sorted(chat_order(game)[: moment.heard])]
            assert list(moment.edit.apply(view).utterances) == sent


def test_a_message_is_not_credited_with_the_questions_of_its_second(matching):
    corpus = load_corpus(matching)
    view = corpus.games[0].view(1)
    *chat, questions, end = (moment.edit.apply(view).questions for moment in moments(corpus, view.game))
    assert not any(chat) and len(questions) == len(end) == 8


def test_a_moments_address_opens_on_that_moment(corpus):
    for game in corpus.games:
        timeline = moments(corpus, game.id)
        for number in range(len(timeline)):
            address = {key: int(value) for key, value in moment_address(timeline, number).items()}
            assert moment_at(timeline, address.get("second"), address.get("message")) == number


def test_a_replay_begins_with_no_chat_and_ends_in_the_stored_predictions(small):
    copy = next(source for source in sources(load_results(small), Task.OMK) if source.id == "copy")
    game = next(game for game in small.games if any(row.predicted for row in copy.rows(game.id, 1)))
    first, *_, last = replay(copy, game.id, 1)
    assert not any(row.predicted for row in first) and last == copy.rows(game.id, 1)


@pytest.mark.parametrize("task", [Task.OMK, Task.PMK])
def test_a_replay_gives_what_each_moment_gives_alone(small, task):
    train(model="listener", task=task)
    listener = sources(load_results(small), task)[0]
    for game in small.games[:4]:
        alone = [ask(listener, game.view(2), [moment.edit])[0] for moment in moments(small, game.id)[:-1]]
        assert replay(listener, game.id, 2)[:-1] == alone
