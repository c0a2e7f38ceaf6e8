"""The record of people's games: nothing is lost, and what is withdrawn is gone."""

import json
import shutil
import sqlite3
import zipfile
from contextlib import closing

import pytest

import cpa as api
from cpa.agents import registry
from cpa.core.errors import CpaError
from cpa.core.turns import Act, Unreadable
from cpa.environments.matching.vocabulary import PAPERS, REJECT, REVIEWERS
from cpa.files.sheets import write_csv
from cpa.files.tables import csv_cells
from cpa.files.workspace import folder, home
from cpa.people import database, exports, legacy, moves, partners, sittings, withdrawal
from cpa.people.moves import Move
from cpa.runs import store
from cpa.runs.corpus_ref import CorpusRef
from cpa.runs.played import PlayedGame, write_played
from cpa.runs.store import StoredJob
from cpa.ui.upload import open_uploaded
from tests.people.playing import holding, play_out, say
from tests.support import AWKWARD, ROOT

SECRET = "my cat is called Zebedee"


@pytest.fixture(params=["crafting", "matching"])
def corpus(request, small, matching):
    return small if request.param == "crafting" else api.load_corpus(matching)


def begun(corpus, place=0, agent="helpful"):
    return sittings.begin_on_play(corpus, corpus.games[place].id, registry.find(agent, corpus.environment.name), 2)


def saved(corpus, place, words):
    sitting_id = begun(corpus, place)
    say(sitting_id, words)
    play_out(sitting_id)
    sittings.keep(sitting_id)
    return sittings.load(sitting_id)


@pytest.mark.parametrize("text", ["make obsidian + diamond", "pass", "accept", "yup", ":) fine with me", AWKWARD])
def test_text_is_a_message_whatever_it_says(corpus, text):
    sitting_id = begun(corpus)
    say(sitting_id, text)
    assert sittings.load(sitting_id).turns[0].turn[1:3] == (Act.SAY, text)


def test_a_move_counts_once_and_a_refused_one_not_at_all(corpus):
    sitting_id = begun(corpus)
    for refused in ({"say": "a" * 501}, {"say": " "}, {"press": "make gold"}, {"chosen": {}}, {}):
        with pytest.raises(Unreadable):
            moves.make(sitting_id, 1, Move(turn=0, **refused))
    moves.make(sitting_id, 1, Move(turn=0, press="pass"))
    partners.reply(sitting_id)
    with pytest.raises(moves.Outdated):
        moves.make(sitting_id, 1, Move(turn=0, press="pass"))
    assert len(sittings.load(sitting_id).turns) == 2


def test_a_game_outlives_its_corpus(small, tmp_path, cpa):
    cpa("export", tmp_path / "plans", "--corpus", small.source)
    origin = api.load_corpus(tmp_path / "plans")
    sitting_id = begun(origin, agent="mimic")
    shutil.rmtree(tmp_path / "plans")
    sitting = play_out(sitting_id)
    assert sitting.play.is_finished and sitting.play.game.plan == origin.games[0].plan
    assert withdrawal.withdraw(sitting.name).games == [sitting.name]


def test_each_export_is_new_and_has_the_saved_games_alone(corpus):
    first = saved(corpus, 0, AWKWARD)
    earlier, _ = exports.export(first.study)
    (earlier / "notes.txt").write_text("mine")
    before = {file: file.read_bytes() for file in earlier.iterdir()}
    second = saved(corpus, 1, "hello")
    play_out(begun(corpus, 2))
    later, _ = exports.export(first.study)
    assert before == {file: file.read_bytes() for file in earlier.iterdir()}
    games = api.load_corpus(later).games
    assert [(game.id, game.utterances[0].text) for game in games] == [(first.name, AWKWARD), (second.name, "hello")]
    assert games[0].missing_edges(1) == corpus.games[0].missing_edges(1)
    with pytest.raises(CpaError, match="already exists"):
        exports.export(first.study, earlier)


def test_withdrawal_leaves_no_word_in_the_workspace_and_names_the_rest(corpus, tmp_path):
    gone, *kept = (saved(corpus, place, SECRET if place == 0 else f"hi {place}") for place in range(4))
    inside, _ = exports.export(gone.study)
    outside, _ = exports.export(gone.study, tmp_path / "sent")
    shutil.copytree(inside, inside.with_name("my copy"))
    with zipfile.ZipFile(tmp_path / "games.zip", "w") as archive:
        for file in inside.iterdir():
            archive.write(file, file.name)
    open_uploaded({"games.zip": (tmp_path / "games.zip").read_bytes()})
    write_csv(inside / "turns.csv", [[*row, "mine"] for row in csv_cells(inside / "turns.csv", ["game"]) if row])
    run = StoredJob(api.train(outside, task="omk", model="listener"))
    run.append(store.LOG, SECRET)
    (folder("cache", "text") / "vectors.sqlite").write_text(SECRET)

    withdrawn = withdrawal.withdraw(gone.name)
    assert not holding(SECRET, home())
    assert (withdrawn.elsewhere, withdrawn.runs) == ([str(outside)], [run.id])
    assert run.status().finished and holding(SECRET, outside)
    assert [game.id for game in api.load_corpus(inside).games] == [sitting.name for sitting in kept]
    assert csv_cells(inside / "turns.csv", ["game"])[1][-1] == "mine"
    with pytest.raises(sittings.Gone):
        sittings.keep(gone.id)  # From a second tab.


def test_a_withdrawal_that_meets_a_full_disk_can_be_made_again(small, monkeypatch):
    gone, _ = saved(small, 0, SECRET), saved(small, 1, "hi")
    exports.export(gone.study)

    def full(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patched, pytest.raises(OSError, match="space"):
        patched.setattr(withdrawal, "write_csv", full)
        withdrawal.withdraw(gone.name)
    withdrawal.withdraw(gone.name)
    assert not holding(SECRET, home())


def test_withdrawal_does_not_pass_over_a_run_that_cannot_be_opened(small):
    gone, *_ = (saved(small, place, f"hi {place}") for place in range(4))
    run = StoredJob(api.train(exports.export(gone.study)[0], task="omk", model="listener"))
    record = json.loads(run.text(store.JOB))
    (run.path / store.JOB).write_text(json.dumps(record | {"format": 99}))
    with pytest.raises(CpaError, match=run.id):
        withdrawal.withdraw(gone.name)
    (run.path / store.JOB).write_text(json.dumps(record))
    assert withdrawal.withdraw(gone.name).runs == [run.id]


def test_withdrawal_cleans_an_export_that_no_longer_opens_and_keeps_the_rest_as_it_is(matching):
    corpus = api.load_corpus(matching)
    gone, _ = saved(corpus, 0, SECRET), saved(corpus, 1, "hi")
    games = exports.export(gone.study)[0] / "optimization.jsonl"
    damaged = [line.replace('"table"', '"tabel"') for line in games.read_text().splitlines(keepends=True)]
    games.write_text("".join(damaged))
    withdrawal.withdraw(gone.name)
    assert games.read_text() == damaged[1] and not holding(SECRET, home())


def test_a_record_of_a_later_version_is_left_alone(small):
    begun(small)
    with closing(sqlite3.connect(database.path())) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(CpaError, match="later version"):
        begun(small)


def test_a_stored_game_of_format_1_opens_whole():
    shutil.copytree(ROOT / "tests/stored/agents-1/sittings", folder() / "sittings")
    assert legacy.adopt_earlier_games() == [] and not (home() / "sittings").exists()
    sitting = sittings.load("003f1341c431")
    assert sitting.play.utterances[0].text == "what do you need?" and len(sitting.turns[1].belief) == 6
    assert not sitting.is_kept and play_out(sitting.id).play.is_finished


def earlier_game(corpus, began, turns, *, is_saved):
    """Its files as format 1 wrote them."""
    agent = json.loads(sittings.as_json(registry.find("belief", corpus.environment.name))) | {"version": "1"}
    origin = json.loads(sittings.as_json(CorpusRef.to(corpus)))
    record = {"id": f"{began:012x}", "began": began, "corpus": origin, "game": corpus.games[0].id, "seed": 1}
    record |= {"player": 1, "agent": agent, "turns": [{"turn": turn} for turn in turns], "was_given_up": True}
    for place in [folder("sittings"), *[folder("sittings", "saved", corpus.digest)] * is_saved]:
        (place / f"{record['id']}.json").write_text(json.dumps(record | {"format": 1}))
    return record["id"]


def earlier_corpus(corpus, said):
    games = []
    for began, text in said.items():
        play = corpus.environment.rules_of_play()(corpus.games[0], 1)
        play.step(f"say {text}")
        games.append(PlayedGame(str(began), play, ["person", "belief"], [""]))
    place = folder("corpora") / f"people-with-agents-x-{corpus.digest[:6]}"
    write_played(games, corpus, place, simulated=False)
    return place


def test_games_that_only_a_saved_corpus_has_come_into_the_record_once(corpus):
    place = earlier_corpus(corpus, {1798000000001: SECRET, 1798000000002: "hi"})
    earlier_game(corpus, 1798000000002, [[1, "say", "hi", [], ""]], is_saved=True)
    digest = api.load_corpus(place).digest
    turns = (place / "turns.csv").rename(place / "moved")
    assert len(legacy.adopt_earlier_games()) == 1
    turns.rename(place / "turns.csv")
    assert legacy.adopt_earlier_games() == legacy.adopt_earlier_games() == []
    games = [game for study in sittings.studies() for game in sittings.of_study(study.name)]
    assert sorted((game.turns[0].turn.text, game.is_kept) for game in games) == [("hi", True), (SECRET, True)]
    assert api.load_corpus(place).digest == digest
    withdrawal.withdraw("1798000000001")
    assert legacy.adopt_earlier_games() == [] and not holding(SECRET, home())


def test_an_earlier_game_whose_corpus_is_gone_is_listed_and_opens_once_that_is_back(small, tmp_path, cpa):
    cpa("export", tmp_path / "plans", "--corpus", small.source)
    origin = api.load_corpus(tmp_path / "plans")
    first, second = (earlier_game(origin, n, [[1, "say", f"{SECRET}{n}", [], ""]], is_saved=False) for n in (1, 2))
    (tmp_path / "plans").rename(tmp_path / "away")
    assert [game["state"] for game in cpa("people", "--json").json["games"]] == ["plan lost"] * 2
    cpa("withdraw", first)
    assert not holding(f"{SECRET}1", home())
    (tmp_path / "away").rename(tmp_path / "plans")
    legacy.adopt_earlier_games()
    assert sittings.load(second).play.game.plan == origin.games[0].plan


def test_talk_after_a_proposal_in_an_earlier_game_still_turns_it_down(matching):
    turns = [[1, "propose", "", PAPERS[: len(REVIEWERS)], ""], [2, "say", "no", [], ""]]
    sitting_id = earlier_game(api.load_corpus(matching), 5, turns, is_saved=False)
    legacy.adopt_earlier_games()
    _, response, message = sittings.load(sitting_id).play.utterances
    assert (response.move.name, message.text) == (REJECT, "no")


def test_a_damaged_earlier_file_is_named_and_kept(small):
    whole = earlier_game(small, 5, [], is_saved=False)
    damaged = home() / "sittings" / "0123456789ab.json"
    damaged.write_text('{"id": ')
    (problem,) = legacy.adopt_earlier_games()
    assert str(damaged) in problem and damaged.exists() and sittings.load(whole).began == 5
