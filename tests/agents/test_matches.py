"""Matches as jobs, users' agents, and the games that come out."""

import csv
import json
import random
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
from scipy import stats

import cpa as api
from cpa.agents import registry
from cpa.analysis.experiments.teams import teams_of
from cpa.analysis.experiments.teamwork import matches_between
from cpa.core.errors import CpaError
from cpa.runs import queue
from cpa.runs.played import games_of
from cpa.runs.requests import requested
from cpa.runs.store import PLAYED, SCORES, SOURCE, TURNS, State, StoredJob, statuses, stored_jobs
from cpa.runs.worker.execute import execute
from tests.support import AWKWARD, ROOT, SMALL

ASKER = f"{ROOT / 'examples' / 'asker.py'}:Asker"


class Guesser(api.Agent):
    def act(self, observation):
        return "make " + " + ".join(random.sample(sorted(observation.made), 2))


class Says(api.Agent):
    class Options(api.Options):
        text: str = "hello"

    def act(self, observation):
        return f"say {self.options.text}"


def turns_of(summary):
    return StoredJob(summary["match"]).content(TURNS)


def test_the_command_gives_means_over_the_games_and_plays_once(cpa):
    outcome = cpa("play", "helpful", "silent", "--corpus", SMALL, "--json")
    summary = outcome.json
    turns = [turn for game in turns_of(summary).values() for turn in game]
    assert (summary["games"], summary["finished"], summary["actions"]) == (20, 20, len(turns) / 20)
    for key, act in (("messages", "say"), ("mistakes", "mistake")):
        assert summary[key] == sum(turn[1] == act for turn in turns) / 20 > 0
    assert "simulated" in summary["note"]
    again = cpa("play", "Helpful", "silent", "--corpus", SMALL, "--json")
    assert again.json == summary == api.play("helpful", "silent", SMALL) and "not done again" in again.err
    assert api.play("helpful", "silent", SMALL, force=True)["seconds"] != summary["seconds"]


def test_a_seed_repeats_a_users_random_agent_and_leaves_the_callers_generator_alone():
    before = random.getstate()
    first = turns_of(api.play(Guesser, Guesser, SMALL))
    assert random.getstate() == before
    assert turns_of(api.play(Guesser, Guesser, SMALL, force=True)) == first
    assert turns_of(api.play(Guesser, Guesser, SMALL, seed=2)) != first
    assert turns_of(api.play(Guesser, Guesser, SMALL, games=3)) == dict(list(first.items())[:3])


def test_a_match_that_failed_goes_on_from_its_last_game(small, tmp_path):
    (match,) = matches_between([["belief"], ["misspeaks"]], small, {})
    whole = turns_of(api.play("belief", "misspeaks", small))
    entry = StoredJob(match.id)
    first = entry.table(SCORES).iloc[0]
    shutil.rmtree(entry.path)

    entry = StoredJob.create(match)
    scores = json.loads(first.drop("game").to_json()) | {"actions": 1000}  # So that playing it again would show.
    kept = {"game": first["game"], "scores": scores, "turns": whole[first["game"]]}
    (entry.path / PLAYED).write_text(json.dumps(kept) + '\n{"game": "cut o')
    execute(entry)
    assert entry.content(TURNS) == whole
    assert entry.table(SCORES)["actions"].iloc[0] == 1000


@pytest.mark.slow
def test_a_fault_in_an_agent_names_its_line_and_keeps_the_games_before_it(cpa, tmp_path, small):
    (file := tmp_path / "mine.py").write_text(
        "import cpa\nclass Mine(cpa.Agent):\n    def act(self, observation):\n"
        f"        return 1 / 0 if observation.view.game == {small.games[2].id!r} else 'pass'\n"
    )
    outcome = cpa("play", f"{file}:Mine", "silent", "--corpus", SMALL)
    assert outcome.code == 2 and "mine.py:4: your agent Mine raised ZeroDivisionError" in outcome.err
    (entry,) = (StoredJob(path.name) for path in (tmp_path / "home" / "jobs").iterdir())
    assert entry.status().state is State.FAILED and len(entry.text(PLAYED).split("\n")) == 3

    file.write_text(file.read_text().replace("1 / 0", "'pass'"))
    execute(entry)
    assert "has changed" in entry.status().reason


def test_two_files_keep_their_own_helpers_and_names_and_an_edit_replaces_the_old_rows(cpa, tmp_path):
    code = "import cpa\nclass Mine(cpa.Agent):\n  def act(self, observation):\n    import util\n    return util.ACT"
    for name in ("one", "two"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "mine.py").write_text(code)
        (tmp_path / name / "util.py").write_text(f"ACT = 'say {name}'")
    one, two = (f"{tmp_path / name / 'mine.py'}:Mine" for name in ("one", "two"))
    (turns,) = turns_of(api.play(one, two, SMALL, games=1)).values()
    assert [turn[2] for turn in turns[:4]] == ["one", "two"] * 2

    def teams():
        return {row["team"].partition(" ")[0] for row in cpa("teams", "--corpus", SMALL, "--json").json["teams"]}

    api.play(one, "silent", SMALL, games=1)
    assert teams() == {"one/mine.py:Mine+two/mine.py:Mine", "one/mine.py:Mine+silent"}
    (tmp_path / "one" / "util.py").write_text("ACT = 'pass'")
    api.play(one, "helpful", SMALL, games=1)
    assert teams() == {"Mine+helpful"}


READS_ITS_WORD = """
import os, sys, threading, cpa
sys.path.append({far!r})
import far
LOCK = threading.Lock()
WORD = ["one"]

class Mine(cpa.Agent):
    def act(self, observation):
        with LOCK:
            return f"say {{os.environ['word']}} {{far.WORD}} {{WORD[0]}}"
"""


@pytest.mark.slow
def test_an_agent_plays_anew_with_its_variable_its_helper_and_its_globals(tmp_path, monkeypatch):
    def first_message(agent, **arguments):
        (turns,) = turns_of(api.play(agent, "silent", SMALL, games=1, **arguments)).values()
        return turns[0][2]

    (far := tmp_path / "far").mkdir()
    (far / "far.py").write_text("WORD = 'one'")
    (tmp_path / "mine.py").write_text(READS_ITS_WORD.format(far=str(far)))
    agent = f"{tmp_path / 'mine.py'}:Mine"
    monkeypatch.setenv("word", "one")
    assert first_message(agent) == "one one one"
    monkeypatch.setenv("word", "two")
    assert first_message(agent, reuse=True) == "one one one"
    assert first_message(agent) == "two one one"
    (far / "far.py").write_text("WORD = 'two'")
    assert first_message(agent, reuse=True) == "two two one"
    assert len(teams_of(api.load_corpus(SMALL), statuses(), 1)) == 1
    assert {file.name for file in (stored_jobs("jobs")[-1].path / SOURCE).rglob("*.py")} == {"mine.py", "far.py"}

    monkeypatch.setattr("sys.path", list(sys.path))
    exec((tmp_path / "mine.py").read_text(), notebook := {"__name__": "__notebook__"})
    del sys.modules["far"]
    for word in ("one", "two"):
        notebook["WORD"][0] = word
        assert first_message(notebook["Mine"]) == f"two two {word}"


@pytest.mark.slow
def test_a_stopped_match_of_a_users_agent_resumes(small):
    asked = matches_between([[ASKER], ["belief"]], small, {})
    (first,) = requested(asked)
    (entry,) = queue.submit([first])
    queue.stop([entry])
    assert api.play(ASKER, "belief", small)["match"] == first.id != api.play(ASKER, "belief", small)["match"]


def test_options_go_to_each_agent_that_has_them_or_to_one_side():
    def first_messages(**arguments):
        (turns,) = turns_of(api.play(corpus=SMALL, games=1, **arguments)).values()
        return [turn[2] for turn in turns[:2]]

    assert first_messages(a=Says, b=Says, options={"text": "x"}) == ["x", "x"]
    assert first_messages(a=Says, b=Says, options={"b.text": "x"}) == ["hello", "x"]
    assert first_messages(a=Says(text="y"), b=Says(text="z")) == ["y", "z"]
    assert first_messages(a=Says(text="w"), b=Says(text="z")) == ["w", "z"]
    labels = {team.name.label.partition("+")[0] for team in teams_of(api.load_corpus(SMALL), statuses(), 1)}
    assert labels >= {"Says (text=y)", "Says (text=w)"}
    switched = api.play("belief", "silent", SMALL, options={"partner": "false"})
    assert switched["match"] == api.play("belief-no-partner", "silent", SMALL)["match"]
    assert switched["match"] != api.play("belief", "silent", SMALL)["match"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["play", "beleif", "silent"], "Did you mean 'belief'"),
        (["play", "gone.py:Mine", "silent"], "no such file"),
        (["play", "mine.py", "silent"], "names a file but no class"),
        (["play", f"{ROOT / 'examples' / 'together.py'}:Together", "silent"], "no subclass of Agent"),
        (["play", "belief", "silent", "--set", "partnr=false"], "Did you mean 'partner'"),
        (["play", "misspeaks", "silent", "--set", "rate=2"], "refuses its option rate"),
        (["play", "belief", "silent", "--split", "tset"], "is not a split"),
        (["play", "belief", "silent", "--out", ROOT], "not an empty folder"),
        (["play", "belief,silent", "silent", "--out", "new"], "one match"),
        (["teams"], "No team has played"),
        (["teams", "--metric", "quality"], "no metric of these games"),
    ],
)
def test_a_mistake_gets_its_remedy(cpa, words, message):
    outcome = cpa(*words, "--corpus", SMALL)
    assert outcome.code == 2 and message in outcome.err


def test_an_agent_learns_from_training_games_but_never_from_the_one_that_it_plays(small):
    class Learner(api.Agent):
        def learn(self, games):
            self.seen = [game.id for game in games]

        def act(self, observation):
            return f"say {' '.join(self.seen)}"

    training = {game.id for game in small.part("training")}
    for game, turns in turns_of(api.play(Learner, "silent", small)).items():
        assert set(turns[0][2].split()) == training - {game}


@pytest.mark.parametrize("environment", ["crafting", "matching"])
def test_the_games_open_as_a_simulated_corpus_with_the_same_targets(cpa, tmp_path, matching, environment):
    origin = api.load_corpus(SMALL if environment == "crafting" else matching)
    out = tmp_path / "played"
    summary = cpa("play", "belief", "helpful", "--corpus", origin.source, "--out", out, "--json").json
    played = api.load_corpus(out)
    assert played.simulated and "simulated" in played.name and not played.warnings and not played.skipped
    assert [game.id for game in played.games] == [game.id for game in origin.games]
    for game in played.games:
        assert all(game.missing_edges(n) == origin.game(game.id).missing_edges(n) for n in (1, 2))
        said = [(turn[0], turn[2]) for turn in turns_of(summary)[game.id] if turn[1] == "say"]
        assert [(message.speaker, message.text) for message in game.utterances if message.text] == said
    assert len(pd.read_csv(out / "turns.csv")) == round(summary["actions"] * summary["games"])
    assert cpa("train", "--task", "pmk", "--model", "listener", "--corpus", out, "--json").json["test_f1"] > 50


def test_an_agents_text_stays_text_in_the_corpus(tmp_path):
    api.play(Says(text=AWKWARD), "silent", SMALL, games=1, out=tmp_path / "out")
    assert api.load_corpus(tmp_path / "out").games[0].utterances[0].text == AWKWARD
    with (tmp_path / "out" / "turns.csv").open(encoding="utf-8-sig") as file:
        assert next(csv.DictReader(file))["text"] == f"'{AWKWARD}"


@pytest.mark.slow
def test_several_matches_run_on_workers_as_they_do_here_and_travel_in_a_bundle(cpa, tmp_path, monkeypatch):
    rows = cpa("play", f"{ASKER},belief", "belief", "--corpus", SMALL, "--workers", 2, "--json").json
    assert [(row["a"], row["finished"]) for row in rows] == [("Asker", 20), ("belief", 20)]
    on_workers, teams = turns_of(rows[1]), cpa("teams", "--corpus", SMALL, "--json").json
    assert api.scores(SMALL).empty
    api.pack(tmp_path / "runs.zip", SMALL)
    monkeypatch.setenv("CPA_HOME", str(tmp_path / "other"))
    api.unpack(tmp_path / "runs.zip")
    assert cpa("teams", "--corpus", SMALL, "--json").json == teams

    foreign = StoredJob(rows[0]["match"])
    (foreign.path / SCORES).unlink()
    execute(foreign)
    assert "never named here" in foreign.status().reason
    assert turns_of(api.play("belief", "belief", SMALL, force=True)) == on_workers


def test_two_teams_are_contrasted_game_by_game_and_fewer_turns_are_better(cpa, tmp_path, monkeypatch):
    monkeypatch.setenv("BROWSER_PATH", "no-chrome")
    turns = [
        StoredJob(api.play(name, name, SMALL)["match"]).table(SCORES)["actions"] for name in ("helpful", "tell-all")
    ]
    words = "teams", "helpful+helpful", "tell-all+tell-all", "--corpus", SMALL
    compared = cpa(*words, "--json", "--out", tmp_path / "out").json
    test = stats.ttest_rel(*turns)
    difference = compared["teams"][-1]
    assert difference["turns"] == pytest.approx((turns[0] - turns[1]).mean())
    assert (difference["95% interval low"], difference["95% interval high"]) == pytest.approx(
        test.confidence_interval()
    )
    assert difference["turns"] < 0 and compared["verdict"] == "helps"
    assert compared["finding"].startswith(f"A is better by {-difference['turns']:.2f} turns (95% interval +")
    (table,) = Path(tmp_path / "out").glob("*.csv")
    assert "match-" in table.read_text() and "simulated" in table.read_text()


def test_the_model_of_the_partner_is_contrasted_for_each_partner_and_the_people_have_a_row(cpa, matching):
    words = {
        (a, b): api.play(a, a if b == "itself" else b, matching)["words"]
        for a in ("belief", "belief-no-partner")
        for b in ("itself", "silent")
    }
    api.play("belief", "belief-no-partner", matching)
    listed = cpa("teams", "--corpus", matching, "--metric", "words", "--json").json
    differences = {row["Belief plays with"]: row["difference"] for row in listed["partner_model"]}
    expected = {b: words["belief", b] - words["belief-no-partner", b] for b in ("itself", "silent")}
    assert differences == pytest.approx(expected) and differences["itself"] < 0
    (people,) = (row for row in listed["teams"] if row["team"] == "recorded")
    games = api.load_corpus(matching).games
    assert people["plan quality"] == pytest.approx(sum(game.players_quality for game in games) / len(games))


class Rambles(api.Agent):
    def act(self, observation):
        return "hello there"


class Unseeded(api.Agent):
    def act(self, observation):
        return f"say {random.SystemRandom().random()}"


class Remembers(api.Agent):
    games = set()  # noqa: RUF012

    def act(self, observation):
        self.games.add(observation.view.game)
        return f"say {len(self.games)}"


class Overconfident(api.Agent):
    def act(self, observation):
        self.belief = dict.fromkeys(observation.view.plan.edges, 2)
        return "pass"


@pytest.mark.parametrize(
    ("agent", "breach"),
    [
        (Rambles, "'hello there' could not be read"),
        (Unseeded, "same seed gives another game"),
        (Remembers, "same seed gives another game"),
        (Overconfident, "chances from 0 to 1"),
        (api.Agent, "needs a method act"),
    ],
)
def test_the_check_finds_a_breach(agent, breach):
    with pytest.raises(CpaError, match=breach):
        api.check_agent(agent)


@pytest.mark.parametrize("agent", [ASKER, Guesser, Says(text="hi")])
def test_the_check_passes_a_sound_agent(agent):
    api.check_agent(agent)
    assert not registry.named()


def test_a_stored_match_and_a_persons_stored_game_still_open(home, cpa):
    """Never regenerate these files."""
    shutil.copytree(ROOT / "tests" / "stored" / "agents-1", home)
    corpus = api.load_corpus("simulated:games=3,seed=2")
    (entry,) = stored_jobs("jobs")
    (team,) = cpa("teams", "--corpus", corpus.source, "--json").json["teams"]
    assert (team["team"], team["finished"]) == ("belief+helpful", 3)
    assert [game.play.scores()["actions"] for game in games_of(entry, corpus)] == list(entry.table(SCORES)["actions"])
