"""Files as people have them, and files that are broken."""

import json
import re
import shutil
import sys
import tarfile
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cpa.core.errors import CpaError
from cpa.core.splits import SPLITS, balanced_split
from cpa.environments.crafting.mindcraft.reader import read_corpus
from cpa.environments.crafting.mindcraft.writer import write_corpus
from cpa.environments.crafting.simulator import simulate
from cpa.environments.sources import load_corpus
from cpa.files import limits

OPENED = []
sys.addaudithook(lambda event, args: event == "open" and str(args[0]).endswith(".pkl") and OPENED.append(args[0]))


def first(folder, pattern):
    return min(folder.rglob(pattern))


def text_files(folder):
    return [path for path in folder.rglob("*") if path.suffix in (".log", ".json")]


def edit_json(path, change):
    data = json.loads(path.read_text())
    change(data)
    path.write_text(json.dumps(data, indent=1))


def replace_in(path, pattern, new):
    path.write_text(re.sub(pattern, new, path.read_text(), count=1))


SPELLINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
    "spaces at line ends": lambda text: text.replace("\n", " \n").encode(),
    "no last line end": lambda text: text.rstrip("\n").encode(),
    "colour codes": lambda text: "".join(f"\x1b[0;32m{line}\x1b[m\n" for line in text.splitlines()).encode(),
    "lower-case materials": lambda text: re.sub(r"[A-Z]+_(WOOL|BLOCK)", lambda m: m[0].lower(), text).encode(),
    "no-break spaces": lambda text: re.sub(r"(Async|PLAYER|2024|sledmcc\d>) ", "\\1\u00a0", text).encode(),
    "whole numbers with a point": lambda text: re.sub(r"(?m)^( +-?\d+)(,?)$", r"\1.0\2", text).encode(),
    "backslashes": lambda text: text.replace("data/new_logs/", r"data\\new_logs\\").encode(),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_another_spelling_reads_the_same(folder, spelling):
    clean = read_corpus(folder)
    for path in text_files(folder):
        path.write_bytes(SPELLINGS[spelling](path.read_text()))
    read = read_corpus(folder)
    assert (read.games, read.digest, read.skipped, read.warnings) == (clean.games, clean.digest, (), ())


def test_a_log_that_is_not_unicode_is_skipped_with_the_remedy(folder):
    log = first(folder, "mcc*")
    log.write_bytes(log.read_bytes().replace(b"> ", "> café’s ".encode("cp1252"), 1))
    (skipped,) = read_corpus(folder).skipped
    assert log.name in skipped and "Save the file as UTF-8" in skipped


def test_a_message_over_the_limit_is_skipped_with_its_line(folder):
    log = first(folder, "mcc*")
    log.write_bytes(log.read_bytes().replace(b"> ", b"> " + b"a" * 10_001, 1))
    (skipped,) = read_corpus(folder).skipped
    assert log.name in skipped and "over the limit of 10,000" in skipped


def test_litter_and_odd_paths_change_nothing_and_nothing_is_written(folder, tmp_path):
    clean = read_corpus(folder).digest
    moved = folder.rename(tmp_path / "mes données [1]")
    game = first(moved, "mcc*").parent
    shutil.copytree(moved / "data", moved / "__MACOSX" / "data")
    for name in (".DS_Store", f"._mcc_{game.name}.log", "dump.sql", f"dialogue_{game.name}.pkl"):
        (game / name).write_bytes(b"\0litter")
    before = {path: path.stat().st_mtime_ns for path in (moved, *moved.rglob("*"))}
    for path in before:
        path.chmod(0o555)
    OPENED.clear()
    read = load_corpus(moved)
    assert (read.digest, read.skipped, OPENED) == (clean, (), [])
    assert {path: path.stat().st_mtime_ns for path in (moved, *moved.rglob("*"))} == before
    for path in before:
        path.chmod(0o755)


@pytest.mark.parametrize("kind", ["zip", "gztar", "tar"])
def test_an_archive_reads_as_its_folder(folder, tmp_path, kind):
    archive = shutil.make_archive(tmp_path / "packed", kind, tmp_path, "corpus")
    assert load_corpus(archive).digest == load_corpus(folder).digest


def test_the_data_folder_and_one_games_folder_keep_labels_and_split(folder):
    whole = load_corpus(folder)
    assert load_corpus(folder / "data").digest == whole.digest
    one, game = load_corpus(first(folder, "mcc*").parent), whole.games[0]
    assert (one.games, one.splits, one.warnings) == ((game,), {game.id: whole.splits[game.id]}, ())


def test_without_a_split_file_the_split_is_60_20_20_and_balanced_by_length(folder):
    (folder / "config" / "dataset_splits.json").unlink()
    assert [len(read_corpus(folder).part(split)) for split in SPLITS] == [3, 1, 1]
    games = simulate(100, 1).games
    splits = balanced_split(games)
    assert splits == balanced_split(games[::-1])
    by_length = [splits[game.id] for game in sorted(games, key=lambda game: game.duration)]
    assert [by_length[start : start + 25].count("test") for start in range(0, 100, 25)] == [5] * 4


def test_folds_test_every_game_once_and_validate_on_the_next(small):
    tests = [small.part("test", f"{k}/5") for k in range(1, 6)]
    assert sorted(game.id for games in tests for game in games) == [game.id for game in small.games]
    assert small.part("validation", "5/5") == tests[0]


def cut(path, share=0.5):
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])


def loop(plan):
    for key in ("full", "player1", "player2"):
        plan[key][0]["make"] = [[0, 1]]


BREAKS = {
    "cut plan": ("plan*", cut, r"\.json:\d+: is not valid JSON.*cut off"),
    "cut record": ("web*", lambda p: p.write_text(p.read_text()[:-40]), r"\.log:\d+: is not a whole record"),
    "cut log": ("mcc*", lambda p: p.write_text(p.read_text().split("[]<")[0]), r"\.log:\d+: is cut off"),
    "empty log": ("mcc*", lambda p: p.write_text(""), r"\.log:1: .*never starts"),
    "cycle": ("plan*", lambda p: edit_json(p, loop), r"\.json:\d+: the recipes form a cycle"),
    "unknown material": (
        "plan*",
        lambda p: edit_json(p, lambda plan: plan["materials"].__setitem__(0, "GOLD_BLOK")),
        r"\.json:3: 'GOLD_BLOK' is not a known material. Did you mean 'GOLD_BLOCK'",
    ),
    "bad answer": ("web*", lambda p: replace_in(p, r"ANSWER:\w+", "ANSWER:YEP"), r"\.log:1: 'YEP' is not a known"),
    "too long": ("mcc*", lambda p: replace_in(p, r"\[\d\d(?=.*Stopping)", "[20"), r"\.log: gives a game of \d+"),
    "too deep": ("plan*", lambda p: p.write_text("[" * 100_000), r"\.json: nests deeper than 20"),
    "too big": ("mcc*", lambda p: p.write_bytes(b" " * (limits.TEXT_BYTES + 1)), r"\.log: is over the limit"),
    "too many nodes": (
        "plan*",
        lambda p: edit_json(p, lambda d: d["full"].extend(d["full"] * 9)),
        r"\.json: has \d+ nodes",
    ),
}


@pytest.mark.parametrize("fault", BREAKS)
def test_a_broken_game_is_skipped_with_its_file_and_cause(folder, fault):
    pattern, spoil, message = BREAKS[fault]
    spoil(path := first(folder, pattern))
    corpus = read_corpus(folder)
    assert len(corpus.games) == 4
    (reason,) = corpus.skipped
    assert str(path) in reason and re.search(message, reason), reason
    with pytest.raises(CpaError, match=message):
        corpus.game(path.parent.name)


def test_a_game_in_two_splits_or_in_none_is_reported(folder):
    path = folder / "config" / "dataset_splits.json"
    edit_json(path, lambda splits: (splits["test"].append(splits["training"][0]), splits["training"].pop()))
    corpus = read_corpus(folder)
    assert re.search(r"dataset_splits\.json:\d+: puts \w+ in two splits", corpus.skipped[0])
    assert "leaves out 1 game" in corpus.warnings[0] and "unassigned" in corpus.splits.values()


def test_a_bad_move_label_costs_only_its_game(folder):
    replace_in(folder / "config" / "dialogue_move_labels.json", "BACKCHANNEL", "BACKCHANEL")
    corpus = read_corpus(folder)
    assert len(corpus.games) == 4
    assert re.search(r"labels\.json:\d+: .*Did you mean 'BACKCHANNEL'", corpus.skipped[0])


def test_a_corrupt_video_is_named_and_its_game_kept(tmp_path, cpa):
    write_corpus(simulate(1), tmp_path / "corpus")
    cut(video := first(tmp_path, "play1*"))
    corpus = read_corpus(tmp_path / "corpus")
    assert len(corpus.games) == 1 and f"{video}: is a corrupt video" in corpus.warnings[0]
    shown = cpa("show", corpus.games[0].id, "--corpus", tmp_path / "corpus")
    assert shown.code == 2 and video.name in shown.err


def test_too_many_frames_and_pickled_frames_are_refused(tmp_path, monkeypatch):
    write_corpus(simulate(1), tmp_path / "corpus")
    video = read_corpus(tmp_path / "corpus").games[0].videos["player1"]
    np.savez(tmp_path / "frames.npz", data=np.array([{}], object))
    with pytest.raises(CpaError, match=r"frames\.npz: is a corrupt video"):
        replace(video, path=tmp_path / "frames.npz").frames(8)
    monkeypatch.setattr(limits, "RAW_FRAMES", 10)
    with pytest.raises(CpaError, match="over the limits of 10 frames"):
        video.frames(8)


def test_an_archive_cannot_write_outside_its_folder_or_past_the_limit(folder, tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "climbs.zip", "w") as archive:
        archive.writestr("../../../../escaped.txt", "x")
    with pytest.raises(CpaError, match="holds no MindCraft games"):
        load_corpus(tmp_path / "climbs.zip")
    with tarfile.open(tmp_path / "links.tar", "w") as archive:
        link = tarfile.TarInfo("out")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
        archive.addfile(link)
        archive.addfile(tarfile.TarInfo("out/escaped.txt"))
    with pytest.raises(CpaError, match="holds no MindCraft games"):
        load_corpus(tmp_path / "links.tar")
    assert all("archives" in file.parts for file in tmp_path.rglob("escaped.txt"))
    assert not (tmp_path / "home" / "escaped.txt").exists()
    monkeypatch.setattr(limits, "ARCHIVE_BYTES", 100)
    with pytest.raises(CpaError, match="unpacks to more than"):
        load_corpus(shutil.make_archive(tmp_path / "big", "gztar", folder))


@pytest.mark.parametrize(("kind", "place"), [("gztar", -6), ("bztar", -200), ("xztar", -200)])
def test_a_tar_archive_with_one_wrong_byte_is_refused(folder, tmp_path, kind, place):
    (folder / "padding").write_bytes(np.random.default_rng(0).bytes(1_000_000))  # More than one block of bz2.
    content = bytearray((archive := tmp_path / shutil.make_archive(tmp_path / "flipped", kind, folder)).read_bytes())
    content[place] ^= 0xFF
    archive.write_bytes(content)
    with pytest.raises(CpaError, match="not a readable zip or tar"):
        load_corpus(archive)


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_a_cut_off_archive_is_refused(folder, tmp_path, kind):
    cut(archive := tmp_path / shutil.make_archive(tmp_path / "cut", kind, folder))
    with pytest.raises(CpaError, match="not a readable zip or tar"):
        load_corpus(archive)


def read_or_refuse(path, content, root):
    """Anything but a corpus or our own error fails the test."""
    original = path.read_bytes()
    path.write_bytes(content)
    try:
        corpus = read_corpus(root)
        assert corpus.digest and all(game.view(1).duration > 0 for game in corpus.games)
        for video in corpus.games[0].videos.values() if path.suffix == ".gif" else ():
            assert len(video.frames(8)[1]) == corpus.games[0].duration
    except CpaError as error:
        assert str(root) in str(error)
    finally:
        path.write_bytes(original)


@pytest.fixture(scope="module")
def one_game(tmp_path_factory):
    root = tmp_path_factory.mktemp("mutated")
    write_corpus(simulate(1, 4), root)
    return root


@pytest.mark.slow
@settings(max_examples=200)
@given(st.sampled_from(["mcc*", "web*", "plan*", "dataset_splits*", "*move_labels*", "play1*"]), st.data())
def test_mutated_bytes_give_a_game_or_our_error(one_game, pattern, data):
    content = (path := first(one_game, pattern)).read_bytes()
    start = data.draw(st.integers(0, len(content)))
    end = start + data.draw(st.sampled_from([0, 1, 7, 200, len(content)]))
    patch = data.draw(st.binary(max_size=4) | st.sampled_from([b"9", b"-1", b"\n", b'"', b"#", b";", b"[", b"99:99"]))
    read_or_refuse(path, content[:start] + patch + content[end:], one_game)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 30) | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["make", "tools"]), inner),
    max_leaves=5,
)


@pytest.mark.slow
@settings(max_examples=200)
@given(st.sampled_from(["plan*", "dataset_splits*", "*move_labels*"]), JSON, st.data())
def test_mutated_json_gives_a_game_or_our_error(one_game, pattern, value, data):
    def mutated(node, depth):
        if not depth or not node or not isinstance(node, dict | list):
            return value
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        node[key] = mutated(node[key], depth - 1)
        return node

    path = first(one_game, pattern)
    changed = mutated(json.loads(path.read_text()), data.draw(st.integers(0, 5)))
    read_or_refuse(path, json.dumps(changed).encode(), one_game)
