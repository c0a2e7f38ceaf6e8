"""A user's corpus gives the same result as the clean one, or a message with the cause."""

import errno
import os
import re
import shutil
from dataclasses import replace

import pytest

from cpa.core.errors import CpaError
from cpa.environments.browsing import search
from cpa.environments.crafting.mindcraft import writer
from cpa.environments.crafting.simulator import simulate
from cpa.environments.sources import load_corpus
from tests.support import say, tiny_game, train


@pytest.fixture
def clean(tmp_path):
    corpus = simulate(12, 3)
    assert any(game.swapped for game in corpus.games)
    first, *rest = corpus.games
    chat = (replace(first.utterances[0], text="Stopping for a sec"), *first.utterances[1:])
    writer.write_corpus(
        replace(corpus, games=(replace(first, utterances=chat), *rest)), tmp_path / "clean", video=False
    )
    return load_corpus(tmp_path / "clean")


def rewrite(*changes):
    def change(root):
        for log in root.rglob("mcc*"):
            text = log.read_text()
            for old, new in changes:
                text = re.sub(old, new, text)
            log.write_text(text)

    return change


def shout_config(root):
    for file in list((root / "config").iterdir()):
        file.rename(file.with_suffix(".JSON"))
    (root / "config").rename(root / "Config")


def flatten(root):
    for file in list((root / "data").rglob("*.*")):
        file.rename(root / "data" / file.name)


NAMES = ("sledmcc1", "Alice"), ("sledmcc2", "Bob")
STOCK_CHAT = r"\[Async Chat Thread - #0/INFO\]: \[\]", "[Server thread/INFO]: "
STOCK_JOINS = r"\nPLAYER (\S+) HAS JOINED.\n.*", r"\1 joined the game"


@pytest.mark.parametrize(
    "change",
    [
        rewrite(*NAMES),
        rewrite(STOCK_CHAT),
        rewrite(*NAMES, STOCK_CHAT, STOCK_JOINS, (": <", ": [Not Secure] <")),
        shout_config,
        flatten,
    ],
)
def test_it_reads_as_the_clean_one(clean, tmp_path, change):
    change(root := shutil.copytree(clean.source, tmp_path / "changed"))
    changed = load_corpus(root)
    assert (changed.digest, changed.skipped, changed.warnings) == (clean.digest, (), ())


def test_chat_from_accounts_that_never_joined_is_reported(folder):
    rewrite(("<sledmcc1>", "<Alice>"))(folder)
    assert any("the chat of alice was left out" in warning for warning in load_corpus(folder).warnings)


def test_a_copied_folder_is_read_once_and_a_plan_without_logs_is_reported(folder):
    before, first = load_corpus(folder).digest, min((folder / "data" / "new_logs").iterdir())
    shutil.copytree(first, first.with_name(f"{first.name} copy"))
    shutil.copytree(first, first.with_name("bare"), ignore=shutil.ignore_patterns("*.log"))
    bare, copy = (corpus := load_corpus(folder)).skipped
    assert corpus.digest == before and f"is a copy of {first.name}" in copy and "has no file like mcc*log" in bare


def test_a_zip_in_a_zip_and_its_messages_name_the_archive(folder, tmp_path):
    min(folder.rglob("plan*")).write_text("{")
    shutil.make_archive(tmp_path / "outer" / "inner", "zip", folder)
    corpus = load_corpus(archive := shutil.make_archive(tmp_path / "both", "zip", tmp_path / "outer"))
    assert (
        corpus.digest == load_corpus(folder).digest
        and archive in corpus.skipped[0]
        and "cache" not in corpus.skipped[0]
    )
    with pytest.raises(CpaError, match=r"but the archive inner\.zip"):
        load_corpus(tmp_path / "outer")


def test_names_that_the_locale_cannot_decode(folder, cpa):
    (folder / "config" / "dataset_splits.json").unlink()
    first = min((folder / "data" / "new_logs").iterdir())
    first.rename(first.with_name(os.fsdecode(b"g\xff") + first.name))
    moved = folder.rename(folder.with_name(os.fsdecode(b"caf\xe9")))
    assert "g\ufffd" + first.name in set(train(moved, model="listener").table()["game"])
    assert cpa("runs", "--json").json[0]["state"] == "finished"


def test_a_full_disk_leaves_no_half_of_a_simulated_corpus(cpa, tmp_path, monkeypatch):
    def full(*args):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(writer, "write_gif", full)
    assert cpa("simulate", tmp_path / "out", "--games", 2).code == 2 and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("query", "within", "line"),
    [
        ("gold block", "chat", "put gold on the grey one"),
        ("GOLD_BLOCK ", "chat", "put gold on the grey one"),
        ("gray wool put", "chat", "put gold on the grey one"),
        ("obsidian", "chat", None),
        ("goal", "chat", "is that the goal?"),
        ("obsidian", "plans", "obsidian = gold block + blue wool"),
        ("grey wool", "plans", None),
        ("TIN", "names", ""),
    ],
)
def test_search_keeps_chat_and_plans_apart_and_gives_the_line(small, query, within, line):
    game = tiny_game(
        say(1, 1, "OPENING", text="is that the goal?"), say(2, 1, "OPENING", text="put gold on the grey one")
    )
    assert search(replace(small, games=(game,), splits={"tiny": "test"}), query, within).get("tiny") == line
