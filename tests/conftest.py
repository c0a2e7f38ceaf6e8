import os
import signal
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from hypothesis import HealthCheck, settings

from cpa.environments.crafting.mindcraft.writer import write_corpus
from cpa.environments.crafting.simulator import simulate
from tests.support import ROOT, SMALL

pytest_plugins = ["tests.installing"]

# Tests run side by side, and threads that wait for a busy core slow torch tenfold.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# A background job ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


def pytest_collection_modifyitems(items):
    """The files with browser tests take longest, so they start first and no core idles at the end."""
    longest = {item.path for item in items if item.get_closest_marker("browser")}
    items.sort(key=lambda item: item.path not in longest)


def workers_of(home):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if "cpa.runs.worker" in process.cmdline() and process.environ().get("CPA_HOME") == str(home):
                found.append(process)
    return found


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A workspace of the test's own, whose workers end with it."""
    monkeypatch.setenv("CPA_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("CPA_AUTOSTART", "0")
    yield tmp_path / "home"
    for worker in workers_of(tmp_path / "home"):
        with suppress(psutil.Error):
            worker.kill()


@pytest.fixture
def workers(home):
    return lambda: workers_of(home)


@pytest.fixture
def small():
    from cpa.environments.sources import load_corpus

    return load_corpus(SMALL)


@pytest.fixture
def folder(tmp_path):
    """Five simulated games on disk, without video."""
    write_corpus(simulate(5, 3), tmp_path / "corpus", video=False)
    return tmp_path / "corpus"


@pytest.fixture
def reference():
    """The example games and the human-moves corpus, which are not distributed with the project."""
    path = Path(os.environ.get("CPA_REFERENCE_DATA", ROOT.parent / "shared" / "mindcraft"))
    if not path.is_dir():
        pytest.skip("CPA_REFERENCE_DATA names no folder with examples/ and human-moves/")
    return path


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """A tiny BERT with random weights, in a folder, so that no test needs the network."""
    import string

    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    path = tmp_path_factory.mktemp("encoder")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.ascii_lowercase, *"?+="]
    words += [f"##{letter}" for letter in string.ascii_lowercase]
    BertTokenizer(vocab={word: number for number, word in enumerate(words)}).save_pretrained(path)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    BertModel(BertConfig(vocab_size=len(words), initializer_range=0.5, **sizes)).save_pretrained(path)
    return str(path)


@pytest.fixture(scope="session")
def _filled(tmp_path_factory):
    from tests.support import fill_workspace

    path = tmp_path_factory.mktemp("filled")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CPA_HOME", str(path))
        fill_workspace()
    return path


@pytest.fixture
def filled(_filled, home):
    """The workspace, with enough short runs on the small corpus to fill every page."""
    import shutil

    shutil.copytree(_filled, home)
    return home


@pytest.fixture
def cpa(capsys, monkeypatch):
    """Runs the command in this process, and returns its exit code, output and errors."""
    from cpa.cli import main
    from tests.support import Outcome

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["cpa", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main()
        return Outcome(ended.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def no_workers(monkeypatch):
    monkeypatch.setattr("cpa.runs.worker.pool.ensure_worker", lambda *args: None)


@pytest.fixture
def what_ifs_in_this_process(monkeypatch):
    from cpa.runs.worker.execute import run_now

    def wait(entries, **options):
        return [run_now(entry.job(), "cpu") for entry in entries]

    monkeypatch.setattr("cpa.runs.worker.pool.wait", wait)


@pytest.fixture
def matching(tmp_path):
    """A file of fifteen invented games of reviewer matching."""
    from tests.matching_games import invented_line, write_lines

    return write_lines(tmp_path / "games" / "optimization.jsonl", map(invented_line, range(1, 16)))


@pytest.fixture
def dialop():
    """DialOp's design games, which are not distributed with the project."""
    from cpa.environments.sources import load_corpus

    path = Path(os.environ.get("CPA_DIALOP_DATA", ROOT.parent / "shared" / "dialop"))
    if not path.exists():
        pytest.skip("CPA_DIALOP_DATA names no copy of optimization.jsonl")
    return load_corpus(f"{path}:design")
