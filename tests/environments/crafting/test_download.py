"""The download, against a server of our own on loopback."""

import hashlib
import json
import shutil
import subprocess
import sys
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from cpa.core.errors import CpaError
from cpa.environments.crafting.download.audit import audit, audit_lines
from cpa.environments.crafting.download.fetch import download
from cpa.environments.crafting.mindcraft.writer import write_corpus
from cpa.environments.crafting.simulator import simulate
from cpa.environments.sources import load_corpus
from cpa.files import transfer
from cpa.files.downloads import cancel_download, corpus_root, last_failure
from cpa.files.workspace import child_environment

REVISION = "a" * 40
TAR = f"/datasets/sled-umich/MindCraft/resolve/{REVISION}/all.tar"


def blob_id(content):
    return hashlib.sha1(b"blob " + str(len(content)).encode() + b"\0" + content).hexdigest()


def sha256(content):
    return hashlib.sha256(content).hexdigest()


class Host(BaseHTTPRequestHandler):
    def do_HEAD(self):
        content = self.server.files[self.path]
        self.send_response(200)
        for name, value in {"X-Repo-Commit": REVISION, "ETag": sha256(content), "Content-Length": len(content)}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def do_GET(self):
        server, path = self.server, self.path.partition("?")[0]
        if server.refusals and path.startswith(server.refusing):
            code, wait = server.refusals.pop(0)
            return time.sleep(wait) if code is None else self.send(code, b"")
        if path.startswith("/api/datasets/"):
            prefix = f"{path.removeprefix('/api')}/resolve/{REVISION}/"
            files = {name.removeprefix(prefix): data for name, data in server.files.items() if name.startswith(prefix)}
            listed = [
                {"rfilename": name, "size": len(data), "blobId": blob_id(data)}
                | ({"lfs": {"size": len(data), "sha256": sha256(data), "pointerSize": 1}} if ".tar" in name else {})
                for name, data in files.items()
            ]
            return self.send(200, json.dumps({"id": path, "sha": REVISION, "siblings": listed}).encode())
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        server.asked.append((path.rpartition("/")[2], start))
        if start and server.down:
            return self.send(503, b"")
        body = server.tamper(path, server.files[path])[start:]
        return self.send(206 if start else 200, body, cut=server.cut and not start and path.endswith(".tar"))

    def send(self, code, body, cut=False):
        self.send_response(code)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if cut else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def host(tmp_path, monkeypatch):
    """One data set is a zip inside a tar; the other has a game's files loose."""
    write_corpus(simulate(12, 3), root := tmp_path / "corpus", video=False)
    loose = Path(shutil.move(min((root / "data" / "new_logs").iterdir()), tmp_path))
    shutil.make_archive(tmp_path / "outer" / "deep" / "games", "zip", root / "data")
    (tmp_path / "outer" / "padding").write_bytes(bytes(100_000))
    tar = Path(shutil.make_archive(tmp_path / "all", "tar", tmp_path / "outer"))
    config = {
        name: (root / "config" / name).read_bytes() for name in ("dataset_splits.json", "dialogue_move_labels.json")
    }
    with ThreadingHTTPServer(("127.0.0.1", 0), Host) as server:
        server.files = {TAR: tar.read_bytes()}
        for name, content in {**{f.name: f.read_bytes() for f in loose.iterdir()}, "dialogue.pkl": b"x"}.items():
            server.files[f"/datasets/sled-umich/MindCraft2/resolve/{REVISION}/{loose.name}/{name}"] = content
        server.files |= {f"/config/{name}": content for name, content in config.items()}
        server.asked, server.progress, server.cut, server.down = [], [], False, False
        server.refusals, server.refusing = [], "/"
        monkeypatch.setattr(transfer, "RETRIES", 0)
        monkeypatch.setattr("huggingface_hub.constants.DOWNLOAD_CHUNK_SIZE", 1024)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
        server.tamper = lambda path, content: content
        address = server.address = f"http://127.0.0.1:{server.server_port}"
        server.download = lambda: download(
            lambda *step: server.progress.append(step),
            endpoint=address,
            config_url=f"{address}/config",
            checksums={name: sha256(content) for name, content in config.items()},
        )
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_it_survives_a_cut_connection_and_finds_games_at_any_depth(host):
    host.cut = True
    host.download()
    corpus = load_corpus("mindcraft")
    assert (corpus.games, corpus.splits, corpus.warnings) == (simulate(12, 3).games, simulate(12, 3).splits, ())
    first, resumed = (start for name, start in host.asked if name == "all.tar")
    assert first == 0 < resumed
    assert "dialogue.pkl" not in dict(host.asked)
    assert host.progress[-1][1] == host.progress[-1][2] > 0


def test_a_later_try_keeps_the_whole_files_and_until_then_there_is_no_corpus(host):
    host.cut = host.down = True
    with pytest.raises(CpaError, match=r"^all\.tar could not be fetched: 127.0.0.1 answered 503 \(Service Un"):
        host.download()
    with pytest.raises(CpaError, match="cpa download"):
        load_corpus("mindcraft")
    host.down, host.asked[:] = False, []
    host.download()
    assert host.asked[0][0] == "all.tar" and last_failure("mindcraft") == ""
    assert len(load_corpus("mindcraft").games) == 12


@pytest.mark.parametrize("name", ["dataset_splits.json", "all.tar", ".log"])
def test_a_wrong_checksum_is_refused_and_not_kept(host, name):
    host.tamper = lambda path, content: content[::-1] if path.endswith(name) else content
    with pytest.raises(CpaError, match=f"{name} came with the wrong checksum"):
        host.download()
    host.tamper = lambda path, content: content
    host.download()
    assert len(load_corpus("mindcraft").games) == 12


def test_the_command_reports_differences_from_the_published_corpus(host, cpa):
    host.download()
    assert "games: 12 here, 162 published" in cpa("download", "--json").json["differences"]


def test_the_audit_notices_speakers_that_are_the_wrong_way_round():
    corpus = simulate()

    def turned(game):
        chat = tuple(replace(said, speaker=3 - said.speaker) for said in game.utterances)
        return replace(game, utterances=chat) if game.swapped else game

    right, wrong = (
        " ".join(audit_lines(audit(c))) for c in (corpus, replace(corpus, games=tuple(map(turned, corpus.games))))
    )
    assert "as published" in right and "wrong way round" not in right
    assert "speakers of swapped games are probably the wrong way round" in wrong and "of plain games" not in wrong


def test_a_busy_host_is_asked_again_and_the_revision_is_recorded(host, monkeypatch):
    monkeypatch.setattr(transfer, "RETRIES", 1)
    host.refusals, host.refusing = [(503, None)], "/config"
    revisions = json.loads((host.download() / "revisions.json").read_text())
    assert revisions["sled-umich/MindCraft2"] == REVISION


@pytest.mark.parametrize(("place", "wants_token"), [("/api", True), ("/datasets", True), ("/config", False)])
def test_only_the_hubs_refusal_mentions_the_token_and_a_page_gets_the_whole_message(host, place, wants_token):
    host.refusals, host.refusing = [(403, None)], place
    with pytest.raises(CpaError, match=r"could not be fetched: 127.0.0.1 answered 403 \(Forbidden\)\. ") as refusal:
        host.download()
    assert ("HF_TOKEN" in str(refusal.value)) == wants_token and last_failure("mindcraft") == str(refusal.value)


def test_a_host_that_is_down_is_named_in_plain_words(host):
    host.shutdown()
    host.server_close()
    for fetch in (host.download, lambda: transfer.fetch_url(f"{host.address}/a.zip", corpus_root("x") / "a.zip")):
        with pytest.raises(CpaError, match=r"^[\w ./-]+ could not be fetched: 127.0.0.1 cannot be reached, or"):
            fetch()


def test_free_space_is_checked_first(host, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=len(host.files[TAR])))
    with pytest.raises(CpaError, match="Free some space"):
        host.download()
    assert not host.asked


def test_a_damaged_archive_is_fetched_again(host):
    whole, host.files[TAR] = host.files[TAR], b"no archive"
    for _ in range(2):
        with pytest.raises(CpaError, match="not a readable zip or tar"):
            host.download()
    host.files[TAR] = whole
    host.download()
    assert [name for name, _ in host.asked].count("all.tar") == 3 and len(load_corpus("mindcraft").games) == 12


@pytest.mark.parametrize(
    ("name", "cause"), [("README.md", "is no corpus"), ("games.7z", "7z"), ("games.zip.001", "split")]
)
def test_a_mirror_without_readable_games_never_becomes_the_corpus(host, name, cause):
    host.files = {key: data for key, data in host.files.items() if key.startswith("/config")}
    host.files[TAR.replace("all.tar", name)] = b"text"
    with pytest.raises(CpaError, match=cause):
        host.download()
    assert not corpus_root("mindcraft").exists()


def test_what_an_earlier_revision_left_is_not_taken_for_the_corpus(host, tmp_path):
    whole = host.files.copy()
    (tmp_path / "outer" / "deep" / "games.zip").unlink()
    host.files[TAR] = Path(shutil.make_archive(tmp_path / "empty", "tar", tmp_path / "outer")).read_bytes()
    host.files = {key: data for key, data in host.files.items() if "MindCraft2" not in key}
    with pytest.raises(CpaError, match="is no corpus"):
        host.download()
    host.files[TAR.replace("all.tar", "games.7z")] = b"text"
    with pytest.raises(CpaError, match="7z"):
        host.download()
    host.files = whole
    host.download()
    assert len(load_corpus("mindcraft").games) == 12


def test_an_archive_beside_a_folder_of_its_name_is_unpacked(host):
    host.files[TAR.replace("all.tar", "all/README.md")] = b"text"
    host.download()
    assert len(load_corpus("mindcraft").games) == 12


def test_a_download_that_hangs_can_be_cancelled(host):
    host.refusals += [(None, 20)]
    mirrors = {"HF_ENDPOINT": host.address, "CPA_CONFIG_URL": f"{host.address}/config"}
    process = subprocess.Popen([sys.executable, "-m", "cpa", "download"], env=child_environment() | mirrors)
    while host.refusals and process.poll() is None:
        time.sleep(0.05)
    assert process.poll() is None
    cancel_download("mindcraft")
    process.wait(5)
    host.download()
    assert len(load_corpus("mindcraft").games) == 12


def test_a_corpus_that_lacks_games_is_completed_and_mended_files_stay(host):
    root = host.download()
    whole = load_corpus("mindcraft").digest
    packed, mended, *_ = sorted((root / "data" / "MindCraft").rglob("mcc*log"))
    (loose,) = (root / "data" / "MindCraft2").rglob("mcc*log")
    for log in (packed, loose):
        shutil.rmtree(log.parent)
    mended.write_text(mended.read_text() + "\n")
    kept = mended.read_text()
    splits = root / "config" / "dataset_splits.json"
    splits.write_text(own_splits := splits.read_text() + "\n")
    assert len(load_corpus("mindcraft").games) == 10
    host.download()
    assert load_corpus("mindcraft").digest == whole and mended.read_text() == kept
    assert splits.read_text() == own_splits


def test_a_corpus_that_cannot_be_completed_stays_usable(host):
    root = host.download()
    host.refusals = [(404, None)]
    assert host.download() == root and len(load_corpus("mindcraft").games) == 12
