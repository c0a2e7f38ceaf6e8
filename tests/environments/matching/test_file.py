"""Reading and fetching optimization.jsonl."""

import hashlib
import html
import json
import shutil
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import cpa as api
from cpa.environments.extensions.wording import note_on
from cpa.environments.matching import download
from cpa.environments.matching.reader import DialOpFile
from cpa.environments.matching.vocabulary import PAPERS, REVIEWERS
from cpa.environments.matching.wording import DESIGN_GAMES
from cpa.files.downloads import corpus_root
from cpa.runs.store import SCORES, StoredJob
from tests.matching_games import chat, game_with, invented_line, proposal, response, write_lines
from tests.support import eventually
from tests.ui.driving import press, visit


def test_the_file_its_folder_and_its_zip_are_one_corpus(matching, tmp_path):
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        archive.write(matching, "data/optimization.jsonl")
        archive.writestr("data/planning.jsonl", '{"another": "game"}')
    corpora = [api.load_corpus(source) for source in (matching, matching.parent, tmp_path / "data.zip")]
    assert len({corpus.digest for corpus in corpora}) == 1
    assert [game.id for game in corpora[0].games[:2]] == ["1001250", "1002250"]


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: "\n\n".join(reversed(text.splitlines())).encode(),
        lambda text: text.replace("50,", "50.0,").encode(),
    ],
)
def test_another_spelling_is_the_same_corpus(matching, tmp_path, respell):
    (other := tmp_path / "Optimization (1).jsonl").write_bytes(respell(matching.read_text()))
    assert api.load_corpus(other).digest == api.load_corpus(matching).digest


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (json.dumps(invented_line(9))[:200], "cut off"),
        ("[1, 2]", "the line: input should be an object"),
        ({key: value for key, value in invented_line(9).items() if key != "mask2"}, "it has no mask2"),
        (invented_line(9) | {"table": [[50] * 8] * 7}, "table: list should have at least 8"),
        (invented_line(9) | {"table": [[-1] * 8] * 8}, "table.0.0"),
        (invented_line(9) | {"scale1": float("nan")}, "scale1"),
        (invented_line(9) | {"action_log": [proposal(1, [0] * 8)]}, "a reviewer or a paper twice"),
        (invented_line(9) | {"action_log": [response(3, True)]}, "action_log.0.proposal_response.player"),
        (invented_line(9) | {"start_time": 1001.25}, "has the start_time of line 1"),
        (invented_line(1) | {"start_time": 5}, "is a copy of line 1"),
    ],
)
def test_a_broken_line_is_skipped_with_its_number_and_cause(tmp_path, line, cause):
    corpus = api.load_corpus(write_lines(tmp_path / "optimization.jsonl", [invented_line(1), line, invented_line(2)]))
    (reason,) = corpus.skipped
    assert len(corpus.games) == 2 and "optimization.jsonl:2: " in reason and cause in reason


def test_a_file_of_other_games_is_refused(tmp_path):
    with pytest.raises(api.CpaError, match=r"planning.jsonl: none of its games can be read. Check that it is DialOp"):
        api.load_corpus(write_lines(tmp_path / "planning.jsonl", [{"events": []}]))


def test_time_is_the_number_of_the_message_and_a_proposal_leaves_no_trace_in_the_text():
    first, second = chat("1 hi | 2 hello")
    view = game_with({}, {}, first, proposal(1, range(8)), response(2, False), second).view(1)
    assert [said.second for said in view.utterances] == [1, 1, 1, 2]
    assert view.without("M") == game_with({}, {}, first, second).view(1)


def test_a_subset_is_the_same_corpus_as_a_file_of_its_games(tmp_path):
    design = [
        invented_line(n) | {"start_time": (int(game) + 0.5) / 1000}
        for n, game in enumerate(sorted(DESIGN_GAMES)[:6], 20)
    ]
    whole = write_lines(tmp_path / "whole.jsonl", [*map(invented_line, range(1, 5)), *design])
    subset = api.load_corpus(f"{whole}:design")
    assert subset.digest == api.load_corpus(write_lines(tmp_path / "part.jsonl", design)).digest
    assert len(api.load_corpus(f"{whole}:fresh").games) == 4 and "6 of these" in note_on(api.load_corpus(whole))
    with pytest.raises(api.CpaError, match=r"no subset 'frsh'\. Did you mean 'fresh'"):
        api.load_corpus(f"{whole}:frsh")


@pytest.mark.parametrize("zipped", [False, True])
def test_a_bundle_of_a_subset_opens_on_another_machine_with_the_licence(matching, tmp_path, monkeypatch, zipped):
    design = invented_line(20) | {"start_time": (int(min(DESIGN_GAMES)) + 0.5) / 1000}
    write_lines(matching, [*map(invented_line, range(1, 8)), design])
    if zipped:
        with zipfile.ZipFile(matching.with_name("data.zip"), "w") as archive:
            archive.write(matching, "data/optimization.jsonl")
        matching = matching.with_name("data.zip")
    (matching.parent / "LICENSE.md").write_text("the licence")
    run = api.train(f"{matching}:fresh", task="omk", model="last-proposal")
    api.pack(tmp_path / "runs.zip", f"{matching}:fresh", with_games=True)
    shutil.rmtree(matching.parent)
    monkeypatch.setenv("CPA_HOME", str(tmp_path / "other"))
    source = api.unpack(tmp_path / "runs.zip")["source"]
    assert list(api.scores(source)["run"]) == [run] and len(api.load_corpus(source).games) == 7
    assert [file.read_text() for file in (tmp_path / "other").rglob("LICENSE.md")] == ["the licence"]


@pytest.fixture
def mirror(matching, tmp_path, monkeypatch):
    (root := tmp_path / "mirror" / "dialop").mkdir(parents=True)
    with zipfile.ZipFile(root / "data.zip", "w") as archive:
        archive.write(matching, "data/optimization.jsonl")
        archive.writestr("data/mediation.jsonl", "{}")
    (root.parent / "LICENSE.md").write_text("# Community Data License Agreement")
    monkeypatch.setattr(download, "ARCHIVE_BYTES", (root / "data.zip").stat().st_size)
    for name, file in (("ARCHIVE_SHA256", root / "data.zip"), ("GAMES_SHA256", matching)):
        monkeypatch.setattr(download, name, hashlib.sha256(file.read_bytes()).hexdigest())
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root.parent)) as server:
        monkeypatch.setenv("CPA_DIALOP_URL", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield root.parent
        server.shutdown()


def test_the_download_keeps_the_games_and_the_licence_and_says_what_differs(mirror, matching, cpa):
    assert "cpa download dialop" in cpa("games", "--corpus", "dialop:design").err
    assert cpa("download", "dialop", "--json").json["differences"][0] == "games: 15 here, 134 expected"
    assert sorted(file.name for file in corpus_root("dialop").iterdir()) == ["LICENSE.md", "optimization.jsonl"]
    assert api.load_corpus("dialop").digest == api.load_corpus(matching).digest


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "cause"), [("dialop/data.zip", "wrong checksum"), ("LICENSE.md", "not the data's licence")]
)
def test_a_wrong_file_is_discarded_and_the_next_try_succeeds(mirror, cpa, file, cause):
    right = (mirror / file).read_bytes()
    (mirror / file).write_bytes(right[::-1])
    outcome = cpa("download", "dialop")
    assert outcome.code == 2 and cause in outcome.err and not corpus_root("dialop").exists()
    (mirror / file).write_bytes(right)
    assert cpa("download", "dialop", "--json").json["games"] == 15


@pytest.mark.slow
def test_the_button_on_overview_starts_this_download(mirror, no_workers, home):
    """The detached command has the published checksum, so it must refuse our archive."""
    press(visit("overview"), "Download DialOp")
    eventually(lambda: "data.zip came with the wrong checksum" in (home / "download-dialop.log").read_text())


def test_the_real_games_have_the_rewards_that_were_recorded(dialop):
    lines = DialOpFile().files(Path(dialop.source.removesuffix(":design")))[0].read_text(encoding="utf-8").splitlines()
    recorded = {str(int(line["start_time"] * 1000)): line for line in map(json.loads, lines)}
    assert (dialop.name, len(dialop.games), dialop.skipped) == ("dialop:design", 100, ())
    for game in dialop.games:
        assert game.reviewers == REVIEWERS and game.best_total == recorded[game.id]["best_assignment_reward"]
        assert game.players_quality == pytest.approx(100 * recorded[game.id]["result"]["norm"])


OTHERS = ("Rina Mori", "Tomás Ortiz", "Ava Kline", "Hugo Falk", "Imani Obi", "Lars Berg", "Mei Chen", "Omar O'Neil")


def with_other_reviewers(line):
    """The same game, whose chat and proposal name other people."""
    line = json.loads(json.dumps(line))
    others = {usual.split()[0]: other.split()[0] for usual, other in zip(REVIEWERS, OTHERS, strict=True)}
    for action in line["action_log"]:
        if action["type"] == "message":
            first_name, rest = action["message"]["data"].split(" ", 1)
            action["message"]["data"] = f"{others[first_name]} {rest}"
        elif action["type"] == "proposal":
            pairs = sorted((PAPERS[column], html.escape(OTHERS[row])) for row, column in action["proposal_ids"])
            action["proposal"] = "Proposal:" + "".join(f"<br/>&emsp; - {paper}: {name}" for paper, name in pairs)
    return line


@pytest.fixture
def renamed(tmp_path):
    return write_lines(tmp_path / "renamed.jsonl", (with_other_reviewers(invented_line(n)) for n in range(1, 16)))


@pytest.mark.parametrize(
    "fields", [{"model": "listener", "modalities": "D+M"}, {"model": "named-cells"}, {"model": "last-proposal"}]
)
def test_a_game_with_other_reviewers_is_read_as_well_as_one_with_the_usual(matching, renamed, fields):
    view = api.load_corpus(renamed).games[0].view(1)
    assert view.plan.sources == OTHERS and view.utterances[0].names[0] in OTHERS
    usual, other = (StoredJob(api.train(games, task="omk", **fields)) for games in (matching, renamed))
    assert set(other.table()["source"]) == set(OTHERS)
    assert other.table(SCORES)["f1"].tolist() == pytest.approx(usual.table(SCORES)["f1"].tolist())


def test_other_reviewers_are_played_drawn_and_written_by_their_names(matching, renamed, tmp_path):
    usual, other = (api.play("belief", "helpful", games, games=3) for games in (matching, renamed))
    assert (other["quality"], other["unreadable"]) == (usual["quality"], 0)
    api.play("silent", "silent", renamed, games=3, out=tmp_path / "played")
    played = api.load_corpus(tmp_path / "played")
    assert played.environment.draw(played.games[0], 1).rows == OTHERS


def test_a_run_that_was_stored_with_the_usual_names_keeps_its_scores(matching, tmp_path):
    lines = [invented_line(number) for number in range(1, 16)]
    entry = StoredJob(api.train(matching, task="omk", model="listener"))
    before = api.compare(entry.id, "own-table", matching, task="omk")["a_score"]
    for line in lines:  # Only the proposals' text differs, which was not read when the run was stored.
        line["action_log"][-2] = with_other_reviewers(line)["action_log"][-2]
    write_lines(matching, lines)
    compared = api.compare(entry.id, "own-table", matching, task="omk")
    assert compared["a_score"] == before and "with the usual reviewers" in compared["a"]
    assert set(api.predict(entry.id, matching)["source"]) == set(OTHERS)
    assert api.train(matching, task="omk", model="listener") != entry.id
