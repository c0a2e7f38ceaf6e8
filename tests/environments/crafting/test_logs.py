"""The rules of the log format, on logs written by hand."""

import json

import numpy as np
import pytest
from PIL import Image

from cpa.core.errors import CpaError
from cpa.core.game import target_answers
from cpa.core.tasks import Task
from cpa.environments.crafting.mindcraft.plan_file import plan_json
from cpa.environments.crafting.mindcraft.reader import read_corpus
from tests.support import tiny_game

SELF = "Have you created {0} until now;QUESTION:Do you know how to make {0};QUESTION:What are you making right now"
PARTNER = (
    "Has the other player made {0} until now;QUESTION:Do you think the other player knows how to make {0};"
    "QUESTION:What do you think the other player is making right now"
)


def server(clock, text):
    return f"[{clock}] [Server thread/INFO]: {text}"


def joins(clock, account, role):
    return f"{server(clock, '')}\nPLAYER {account} HAS JOINED.\n{server(clock, f'THEY ARE {role}.')}"


def chat(clock, account, text):
    return f"[{clock}] [Async Chat Thread - #0/INFO]: []<{account}> {text}"


def record(clock, player, form, answer="YES", subject="GOLD_BLOCK"):
    head = f"# [Thu Apr 08 2021 {clock} GMT-0400 (EDT)] Number of records inserted: 1 # player{player},QUESTION:"
    return f"{head}{form.format(subject)};ANSWER:{answer};ANSWER:NO;ANSWER:NOT_SURE"


BOTH = [joins("10:00:00", "sledmcc1", "PLAYER ONE (1)"), joins("10:00:10", "sledmcc2", "PLAYER TWO (2)")]
STOP = server("10:02:00", "Stopping the server")


@pytest.fixture
def game(tmp_path):
    def read(log, web=(), opened="095900", plan=None, extra=lambda folder: None):
        folder = tmp_path / f"192_0_2_1_20210408_{opened}"
        folder.mkdir()
        (folder / "mcc_x.log").write_text("\n".join([*log, ""]), encoding="utf-8")
        (folder / "web_x.log").write_text("\n".join([*web, ""]))
        (folder / "plan_x.json").write_text(json.dumps(plan or plan_json(tiny_game())))
        extra(folder)
        return read_corpus(folder).games[0]

    return read


def test_chat_is_kept_whole_and_never_stops_a_game(game):
    texts = ["Stopping now", "a > b # []<sledmcc2> THEY ARE PLAYER TWO", "line\u2028break", ""]
    log = [BOTH[0], chat("10:00:05", "sledmcc1", "early"), BOTH[1], *(chat("10:00:20", "sledmcc1", t) for t in texts)]
    read = game([*log, chat("10:00:30", "admin", "[]<sledmcc1> hi"), STOP])
    assert [(said.second, said.text) for said in read.utterances] == [(-5, "early"), *((10, text) for text in texts)]
    assert read.duration == 111


def test_the_account_that_became_player_one_decides_the_swap(game):
    first = joins("10:00:00", "sledmcc2", "PLAYER ONE (1)")
    log = [joins("09:59:50", "sledmcc1", "AN OPERATOR"), first, first, joins("10:00:10", "sledmcc1", "PLAYER TWO (2)")]
    read = game([*log, chat("10:00:20", "sledmcc2", "hi")])
    assert (read.swapped, read.utterances[0].speaker, read.duration) == (True, 1, 11)


def test_a_game_may_cross_midnight(game):
    log = [joins("23:59:00", "sledmcc1", "PLAYER ONE (1)"), joins("23:59:30", "sledmcc2", "PLAYER TWO (2)")]
    read = game([*log, server("00:01:00", "Stopping server")], opened="235800")
    assert (read.start, read.duration) == (86_370, 91)


def test_records_pair_across_players_and_opposite_forms_only(game):
    web = [record("10:01:40", 1, SELF, "NO"), record("10:01:41", 1, SELF, "MAYBE"), record("10:01:45", 2, PARTNER)]
    read = game([*BOTH, STOP], [*web, record("10:03:00", 1, SELF), record("10:03:01", 2, SELF)])
    assert read.start == 10 * 3600 + 25  # 75 s before the first record.
    assert [(pair.second, pair.record(1).answers[0]) for pair in read.pairs] == [(80, "MAYBE")]
    assert (len(read.unpaired), read.duration) == (3, 157)
    assert [len(read.view(player).questions) for player in (1, 2)] == [1, 1]  # With a pair, only pairs are asked.


def test_without_pairs_a_record_is_a_question_and_a_label_for_the_other_player(game):
    read = game([*BOTH, STOP], [record("10:01:40", 1, SELF, "NO"), record("10:01:55", 1, PARTNER, "MAYBE")])
    assert read.view(1).questions == () and target_answers(read, 2, Task.STATUS) == ["NO", "MAYBE"]
    assert [(q.second, q.forms[0]) for q in read.view(2).questions] == [(75, "partner"), (90, "self")]


def test_a_plan_without_tool_names_is_read(game):
    plan = {key: value for key, value in plan_json(tiny_game()).items() if key != "tools"}
    assert set(game([*BOTH, STOP], plan=plan).plan.tools.values()) == {None}


def test_a_bare_node_list_is_refused(game):
    with pytest.raises(CpaError, match=r"plan_x\.json: is a bare list"):
        game([*BOTH, STOP], plan=plan_json(tiny_game())["full"])


@pytest.mark.parametrize("kind", ["gif", "npz"])
def test_video_is_stepped_and_padded_with_black(game, kind):
    frames = np.zeros((30, 8, 8, 3), np.uint8)
    frames[..., 0] = 10 + np.arange(30)[:, None, None]

    def write(folder):
        if kind == "npz":
            np.savez(folder / "play1_x.npz", data=frames[..., ::-1])
        else:
            first, *rest = map(Image.fromarray, frames)
            first.save(folder / "play1_x.gif", save_all=True, append_images=rest)

    distinct, shown = game([*BOTH, server("10:00:16", "Stopping server")], extra=write).videos["player1"].frames(4)
    assert distinct[shown][:, 0, 0, 0].tolist() == [10, 16, 22, 28, 34, 0, 0]
