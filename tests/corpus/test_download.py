"""The download, against a server of our own on loopback."""

import hashlib
import json
import shutil
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from cpa.corpus.download.audit import audit, audit_lines
from cpa.corpus.download.fetch import download
from cpa.corpus.mindcraft.writer import write_corpus
from cpa.corpus.simulator import simulate
from cpa.corpus.sources import load_corpus
from cpa.errors import CpaError


def sha256(content):
    return hashlib.sha256(content).hexdigest()


class Host(BaseHTTPRequestHandler):
    def do_GET(self):
        server, path = self.server, self.path.partition("?")[0]
        if path.startswith("/api/datasets/"):
            prefix = path.removeprefix("/api").replace("/tree/", "/resolve/") + "/"
            files = {name.removeprefix(prefix): data for name, data in server.files.items() if name.startswith(prefix)}
            sizes = {name: {"size": len(data), "oid": sha256(data)} for name, data in files.items()}
            listed = [{"type": "file", "path": name, **s, "lfs": s | {"pointerSize": 1}} for name, s in sizes.items()]
            return self.send(200, json.dumps(listed).encode())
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
def host(tmp_path):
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
        server.files = {"/datasets/sled-umich/MindCraft/resolve/main/all.tar": tar.read_bytes()}
        for name, content in {**{f.name: f.read_bytes() for f in loose.iterdir()}, "dialogue.pkl": b"x"}.items():
            server.files[f"/datasets/sled-umich/MindCraft2/resolve/main/{loose.name}/{name}"] = content
        server.files |= {f"/config/{name}": content for name, content in config.items()}
        server.asked, server.progress, server.cut, server.down = [], [], False, False
        server.tamper = lambda path, content: content
        address = f"http://127.0.0.1:{server.server_port}"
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


def test_a_later_try_resumes_and_until_then_there_is_no_corpus(host):
    host.cut = host.down = True
    with pytest.raises(CpaError, match=r"all\.tar could not be fetched.*again to resume"):
        host.download()
    with pytest.raises(CpaError, match="cpa download"):
        load_corpus("mindcraft")
    host.down, host.asked[:] = False, []
    host.download()
    assert host.asked[0][0] == "all.tar" and host.asked[0][1] > 0
    assert len(load_corpus("mindcraft").games) == 12


@pytest.mark.parametrize("name", ["dataset_splits.json", "all.tar"])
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
