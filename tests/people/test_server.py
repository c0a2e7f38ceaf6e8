"""`cpa host`, as participants' browsers meet it."""

import secrets
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

import psutil
import pytest
import requests

from bench.server import HOST, serving
from cpa.files.workspace import home
from cpa.people import participants, sittings
from tests.people.playing import Script, holding
from tests.support import SMALL


class Browser:
    def __init__(self, address, name):
        self.address, self.name = address, name
        self.headers = {"Authorization": f"Bearer {secrets.token_hex(16)}"}

    def post(self, route, **body):
        return requests.post(f"{self.address}/{route}?participant={self.name}", json=body, headers=self.headers)

    def get(self, seen=""):
        return requests.get(f"{self.address}/state", {"participant": self.name, "seen": seen}, headers=self.headers)

    def until(self, holds):
        stage = self.get().json()
        while not holds(stage):
            stage = self.get(stage["seen"]).json()
        return stage

    def join(self):
        assert self.post("consent").ok and self.post("ready").ok
        return self


def is_done(stage):
    return stage["stage"] == "done"


@contextmanager
def hosting(folder, *flags, port=0):
    with serving([*HOST, "--corpus", SMALL, "--study", "pilot", *map(str, flags)], folder, port) as served:
        yield served


def pair(address, *names):
    """Player 1 first."""
    both = [Browser(address, name).join() for name in names]
    return sorted(both, key=lambda browser: browser.get().json()["screen"]["player"])


@pytest.mark.slow
def test_consent_comes_first_and_an_id_opens_nothing(tmp_path):
    (tmp_path / "consent.txt").write_text("<b>May we?</b>")
    with hosting(tmp_path, "--consent", "consent.txt", "--games", 1) as (address, _):
        visitor = Browser(address, "only-looked")
        assert visitor.get().json() == {"stage": "consent", "text": "<b>May we?</b>"}
        assert [visitor.post(route).status_code for route in ("ready", "move", "leave")] == [403] * 3
        assert not holding("only-looked", home())
        assert "lacks your participant id" in Browser(address, "{{%PROLIFIC_PID%}}").get().json()["error"]

        first, _ = pair(address, "ann", "bob")
        stranger = Browser(address, first.name)
        assert "another browser" in stranger.get().json()["error"]
        assert [stranger.post(route).status_code for route in ("consent", "move")] == [403] * 2
        participants.let_in_again(next(each.pseudonym for each in participants.of_study("pilot") if each.player == 1))
        assert stranger.post("consent").ok and stranger.get().json()["screen"]["isAwaited"]

        assert "full" in visitor.post("consent").json()["error"]
        for path in ("games", "people.sqlite", "web/chart/main.js", "web/play/%2e%2e/%2e%2e/api.py"):
            assert requests.get(f"{address}/{path}").status_code == 404

        assert "at most 500" in stranger.post("move", turn=0, say="a" * 501).json()["error"]
        assert stranger.post("move", turn=0, say="a" * 20_000).status_code == 413
        assert stranger.post("move", turn="soon").status_code == 400
        assert 429 in (stranger.get().status_code for _ in range(250))


@pytest.mark.slow
def test_no_acknowledged_turn_is_lost_when_the_server_is_killed(tmp_path):
    with hosting(tmp_path) as (address, _):
        first, second = pair(address, "ann", "bob")
        assert first.post("move", turn=0, say="before").ok
    with hosting(tmp_path, port=urlsplit(address).port):
        assert first.post("move", turn=0, say="before").status_code == 409
        assert [row["words"][0]["text"] for row in second.get().json()["screen"]["chat"]] == ["before"]
        assert second.post("move", turn=1, say="after").ok


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs limits on another process")
def test_play_resumes_after_a_full_disk(tmp_path):
    with hosting(tmp_path) as (address, server):
        first, second = pair(address, "ann", "bob")
        assert first.post("move", turn=0, say="before").ok
        usual = server.rlimit(psutil.RLIMIT_FSIZE)
        server.rlimit(psutil.RLIMIT_FSIZE, (0, usual[1]))
        refused = second.post("move", turn=1, say="during")
        assert refused.status_code == 503 and str(home()) not in refused.text
        assert second.get().json()["screen"]["turn"] == 1
        server.rlimit(psutil.RLIMIT_FSIZE, usual)
        assert second.post("move", turn=1, say="during").ok
    assert [noted.turn.text for noted in sittings.of_study("pilot")[0].turns] == ["before", "during"]


@pytest.mark.slow
def test_whoever_finds_no_partner_or_loses_theirs_gets_the_code(tmp_path):
    with hosting(tmp_path, "--wait", 2, "--patience", 2, "--code", "C0DE") as (address, _):
        alone = Browser(address, "cat").join().until(is_done)
        assert (alone["code"], "no partner" in alone["text"]) == ("C0DE", True)
        silent, waiting = pair(address, "ann", "bob")
        assert "partner has left" in waiting.until(is_done)["text"]
        assert "away for too long" in silent.get().json()["text"]


@pytest.mark.slow
def test_a_person_plays_an_agent_to_the_code(tmp_path, cpa):
    with hosting(tmp_path, "--partner", "belief") as (address, _):
        assert "hosted already" in cpa("host", "--corpus", SMALL, "--study", "pilot", "--port", 0).err
        person, script = Browser(address, "ann").join(), Script()
        while not is_done(stage := person.until(lambda stage: is_done(stage) or stage["screen"]["isAwaited"])):
            sitting = sittings.load(stage["screen"]["game"])
            assert person.post("move", **script.move(sitting, stage["screen"]["player"])).ok
    (row,) = cpa("people", "--json").json["participants"]
    assert (row["participant"], row["state"], row["code"]) == ("ann", "finished", stage["code"])
