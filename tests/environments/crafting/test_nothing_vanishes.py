"""A game that cannot be read is named, and the others load."""

import shutil
import zipfile
from pathlib import Path

import pytest

from cpa.core.errors import CpaError
from cpa.environments import sources
from cpa.environments.sources import load_corpus


@pytest.fixture
def games(folder):
    return sorted(folder.glob("data/*/*"))


def zipped(place):
    """In place of the folder."""
    archive = Path(shutil.make_archive(place, "zip", place.parent, place.name))
    shutil.rmtree(place)
    return archive


def with_wrong_checksum(root, damaged):
    archive = root.with_suffix(".zip")
    with zipfile.ZipFile(archive, "w") as packed:
        for file in root.rglob("*"):
            packed.write(file, file.relative_to(root))
    content = damaged.read_bytes()
    archive.write_bytes(archive.read_bytes().replace(content, content[:-2] + b"xx"))
    return archive


def assert_only_skipped(corpus, game, cause):
    (skipped,) = corpus.skipped
    assert len(corpus.games) == 4 and game.name in skipped and cause in skipped and "cache" not in skipped


def test_one_broken_zip_among_zips_is_named_on_every_try(folder, games):
    archives = [zipped(game) for game in games]
    archives[2].write_bytes(archives[2].read_bytes()[:200])
    whole = zipped(folder)
    for _ in range(2):
        assert_only_skipped(load_corpus(whole), games[2], "not a readable zip")
        sources._read_archive.cache_clear()


@pytest.mark.parametrize("pattern", ["mcc*log", "web*log", "dataset_splits.json"])
def test_an_archive_with_one_wrong_checksum_is_refused_and_the_file_is_named(folder, pattern):
    damaged = min(folder.rglob(pattern))
    with pytest.raises(CpaError, match=rf"not a readable zip.*{damaged.name}"):
        load_corpus(with_wrong_checksum(folder, damaged))


@pytest.mark.parametrize("packed", [False, True])
def test_a_zipped_game_beside_folders_is_read(folder, games, packed):
    digest = load_corpus(folder).digest
    zipped(games[3])
    before = sorted(folder.rglob("*"))
    corpus = load_corpus(shutil.make_archive(folder, "gztar", folder) if packed else folder)
    assert corpus.digest == digest and not corpus.skipped and sorted(folder.rglob("*")) == before


def test_the_archive_that_a_corpus_came_in_is_left_alone(folder, home):
    shutil.move(shutil.make_archive(folder, "zip", folder), folder)
    assert not load_corpus(folder).skipped and not (home / "cache" / "archives").exists()


@pytest.mark.parametrize("removed", [("mcc*", "plan*"), ("*",)])
def test_a_folder_with_neither_log_nor_plan_is_named(folder, games, removed):
    game = next(game for game in games if len(list(game.parent.iterdir())) > 1)
    for file in [file for pattern in removed for file in game.glob(pattern)]:
        file.unlink()
    assert_only_skipped(load_corpus(folder), game, "has no file like mcc*log or plan*json")


@pytest.mark.parametrize(
    "damage", [lambda data: bytes(len(data)), lambda data: bytes(range(36, 256)) + b"\x01", lambda data: data[5:]]
)
def test_a_corrupt_web_log_is_no_game_without_questions(folder, games, damage):
    (log,) = games[0].glob("web*log")
    log.write_bytes(damage(log.read_bytes()))
    assert_only_skipped(load_corpus(folder), games[0], "damaged")


def test_absent_and_empty_web_logs_are_said_once(folder, games):
    first, *others = (next(game.glob("web*log")) for game in games)
    first.write_text("Listening on 8080\n")
    for log in others:
        log.unlink()
    absent, empty = load_corpus(folder).warnings
    assert "no file like web*log in 4 games" in absent and "holds no answers in 1 game" in empty


def test_stray_control_characters_beside_whole_records_change_nothing(folder, games):
    digest = load_corpus(folder).digest
    (log,) = games[0].glob("web*log")
    log.write_bytes(b"\x0fListening\x03\n" + log.read_bytes() + bytes(40))
    assert load_corpus(folder).digest == digest


def test_zipped_games_whose_folders_share_a_name_are_read_or_named(folder, games):
    for game in games[3:]:
        zipped(game.rename(game.with_name("logs"))).rename(game.with_suffix(".zip"))
    corpus = load_corpus(folder)
    assert len(corpus.games) == 4 and "has the name of another game" in corpus.skipped[0]
    assert any("2 games in archives" in warning for warning in corpus.warnings)


def test_an_archive_that_gives_no_game_is_named(folder, games):
    for file in (*games[1].glob("mcc*"), *games[1].glob("plan*")):
        file.unlink()
    zipped(games[1])
    games[0].with_name("more.7z").touch()
    assert [skipped.split(":")[0] for skipped in load_corpus(folder).skipped] == [
        "Skipped more.7z",
        f"Skipped {games[1].name}.zip",
    ]


def test_a_backup_within_a_game_and_empty_web_logs_throughout_are_ordinary(folder, games, tmp_path):
    shutil.move(shutil.make_archive(tmp_path / "backup", "zip", games[0]), games[0])
    for game in games:
        next(game.glob("web*log")).write_bytes(b"")
    corpus = load_corpus(folder)
    assert len(corpus.games) == 5 and not corpus.skipped and not corpus.warnings
