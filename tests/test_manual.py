"""The manual's commands and examples work as written."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import typer
from streamlit.web.cli import main_run as streamlit_run

import cpa as api
from cpa.analysis.studies.study import load_study, plan_study, shipped_studies
from cpa.cli import app
from cpa.environments.crafting.simulator import simulate
from cpa.environments.matching.wording import DESIGN_GAMES
from cpa.predictors.shipped import MODELS, control_names, shipped, title_of
from cpa.report.export.chrome import find_chrome
from cpa.report.words import glossary
from tests.lab_games import write
from tests.matching_games import invented_line, write_lines
from tests.support import NETWORKS, ROOT, SMALL, command

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PAGES_WITH_LONG_COMMANDS = [
    "README.md",
    "docs/data.md",
    "docs/inside.md",
    "docs/models.md",
    "docs/results.md",
    "docs/performance.md",
]
AGENTS = "docs/agents.md"
TUTORIAL = "docs/tutorial.md"
ENVIRONMENTS = "docs/environments.md"
TABLES = "docs/tables.md"
# They need the network or participants, take too long, or never return.
CANNOT_RUN = ("download", "bench", "app", "host", "people", "withdraw")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    lines = [shlex.split(line, comments=True) for block in blocks(page, "sh") for line in block.splitlines()]
    return [words[1:] for words in lines if words[:1] == ["cpa"]]


def runnable_commands(page):
    return [words for words in commands(page) if words[0] not in CANNOT_RUN]


def succeed(cpa, *words):
    outcome = cpa(*words)
    assert outcome.code == 0 and outcome.out, (words, outcome.err)
    return outcome


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BROWSER_PATH", "no-chrome")
    (tmp_path / "mine.toml").write_text(blocks("docs/reference.md", "toml")[0])


@pytest.mark.slow
def test_the_reference_runs_from_top_to_bottom(cpa):
    for words in commands("docs/reference.md"):
        succeed(cpa, *words)
    for example in blocks("docs/reference.md", "python"):
        exec(example, {})


def test_the_notebook_on_the_page_on_models_runs(capsys):
    (notebook,) = [block for block in blocks("docs/models.md", "python") if "cpa.load(" in block]
    exec(notebook, {"__name__": "__main__"})
    assert float(capsys.readouterr().out.splitlines()[-1]) > 0  # The cautious model has fewer false alarms.


@pytest.fixture
def invented_dialop(home):
    """Invented games where `cpa download dialop` puts the real ones: ten with design games' ids, and five more."""
    design = [invented_line(int(game)) | {"start_time": (int(game) + 0.5) / 1000} for game in sorted(DESIGN_GAMES)[:10]]
    fresh = [invented_line(number) for number in range(1, 6)]
    write_lines(home / "corpora" / "dialop" / "optimization.jsonl", [*design, *fresh])


def flag_value(words, flag):
    return words[words.index(flag) + 1]


def on_small_corpus(words):
    """The command with a small corpus in place of the default one, or of human-chat, which is not distributed."""
    if words[0] in ("doctor", "simulate"):
        return words
    if "--corpus" not in words:
        return [*words, "--corpus", SMALL]
    return [SMALL if word == "human-chat" else word for word in words]


def shortened(words):
    """A network trains for one epoch. A study takes minutes, and a language model a server, so those are planned."""
    if "--dry-run" in words:
        return words
    if words[0] == "study" or "prompted" in words:
        return [*words, "--dry-run"]
    if words[0] == "play":  # One team stands in for all, on two games.
        return [*("belief" if word == "all" else word for word in words), "--games", "2"]
    if words[0] == "train" and set(NETWORKS) & set(words):
        return [*words, "--epochs", "1"]
    return words


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES_WITH_LONG_COMMANDS)
def test_a_pages_commands_run_but_studies_and_language_models_are_only_planned(cpa, page, invented_dialop):
    for example in ("together.py", "jaccard.py"):
        shutil.copy(ROOT / "examples" / example, ".")
    for study in blocks(page, "toml"):
        Path("folds.toml").write_text(study)
    for written in runnable_commands(page):
        words = shortened(on_small_corpus(written))
        if "RUN" in words:  # The run that the page has just trained.
            (trained,) = cpa("runs", "--json").json
            words = [trained["run"] if word == "RUN" else word for word in words]
        if words[0] == "import":
            predictions = api.predict("copy", SMALL, task=flag_value(words, "--task"), split="all")
            predictions[["game", "player", "source", "target", "predicted"]].to_csv(words[1], index=False)
        if words[0] == "report":  # One run stands in for the study that was only planned.
            succeed(cpa, "train", "--task", "omk", "--model", "listener", "--corpus", flag_value(words, "--corpus"))
        succeed(cpa, *words)
        if words[0] == "report":
            assert "listener" in Path(words[1], "scores.csv").read_text(encoding="utf-8")
            shutil.rmtree(words[1])


def test_the_ten_row_example_opens_and_the_listener_finds_its_recipes(cpa):
    plans, chat = blocks(TABLES, "csv")
    write(Path("kitchen"), plans=plans, chat=chat)
    printed = {}
    for words in commands(TABLES):
        runs = [run["run"] for run in cpa("runs", "--json").json]
        filled_in = [runs[0] if word == "RUN" else word for word in on_small_corpus(words)]
        printed[words[0]] = succeed(cpa, *filled_in, "--json").json
    found = {
        (edge["source"], edge["target"]) for view in printed["predict"] for edge in view["edges"] if edge["predicted"]
    }
    assert found == {("flour", "dough"), ("water", "dough"), ("tomato", "tomato sauce"), ("jalapeño", "tomato sauce")}
    assert len(api.load_corpus("tables.xlsx").games) == printed["export"]["games"]


def test_the_page_on_agents_runs_and_shows_the_example_as_it_is(cpa):
    for words in commands(AGENTS):
        succeed(cpa, *on_small_corpus(words))
    examples = blocks(AGENTS, "python")
    assert (ROOT / "examples" / "asker.py").read_text(encoding="utf-8") in examples
    for example in examples:
        exec(example, {})


@pytest.mark.slow
def test_the_page_on_environments_runs_and_shows_the_example_as_it_is(encoder, monkeypatch):
    (example,) = blocks(ENVIRONMENTS, "python")
    assert example == (ROOT / "examples" / "trips.py").read_text(encoding="utf-8")
    Path("trips.py").write_text(example, encoding="utf-8")
    subprocess.run([sys.executable, "trips.py"], check=True)
    monkeypatch.setenv("CPA_ENVIRONMENTS", "trips.py:TripFile")
    train, compare = commands(ENVIRONMENTS)
    for words in ([*train, "--text-encoder", encoder, "--epochs", 1], compare):
        output, errors = command(*words, "--json").communicate()
        assert output, errors
    compared = json.loads(output)
    assert (compared["task"], compared["b"], compared["games"]) == ("preference", "majority", 24)


def test_the_page_on_models_names_every_member_of_a_predictor():
    from torch import nn

    from cpa.predictors.interface import parts

    classes = [api.TorchPredictor, *(part for part in vars(parts).values() if getattr(part, "_is_protocol", False))]
    members = {name for cls in classes for name in dir(cls) if not name.startswith("_")} - set(dir(nn.Module))
    sources = " ".join(
        file.read_text(encoding="utf-8") for file in (ROOT / "cpa" / "predictors").glob("[gblp]*/**/*.py")
    )
    members |= set(re.findall(r"\bspec\.([a-z_]+)", sources))
    manual = (ROOT / "docs" / "models.md").read_text(encoding="utf-8")
    assert len(members) > 40
    assert [name for name in sorted(members) if not re.search(rf"[`.]{name}\b|def {name}\b", manual)] == []


def test_every_page_with_a_command_that_can_run_is_tried():
    tried = {
        ROOT / page for page in (*PAGES_WITH_LONG_COMMANDS, "docs/reference.md", TUTORIAL, TABLES, AGENTS, ENVIRONMENTS)
    }
    assert {page for page in PAGES if runnable_commands(page)} == tried


@pytest.mark.parametrize(
    "words", [words for page in PAGES for words in commands(page) if words[0] in CANNOT_RUN], ids=" ".join
)
def test_the_arguments_of_a_command_that_cannot_run_here_parse(cpa, words):
    name, *arguments = words
    parsed = typer.main.get_command(app).commands[name].make_context(name, arguments)
    if name == "app":  # It hands its flags on.
        streamlit_run.make_context("run", ["app.py", *parsed.args])
    if name == "download":  # To the parser any name will do, but only a known corpus is offered for download.
        corpus = parsed.params["name"]
        assert f"`cpa download {corpus}`" in cpa("games", "--corpus", corpus).err


@pytest.fixture
def tutorial_files(tmp_path):
    """What the tutorial asks its reader to copy and save."""
    for example in ("together.py", "asker.py"):
        shutil.copy(ROOT / "examples" / example, tmp_path)
    for name, language in (("sweep.toml", "toml"), ("paper.tex", "latex")):
        (tmp_path / name).write_text(blocks(TUTORIAL, language)[0])


def assert_the_rule_falls_furthest_behind_on_unstated_recipes():
    slices = pd.read_csv("pair/slices-omk-together-listener.csv")
    worst = slices.loc[slices["difference"].idxmin()]
    assert "never stated" in worst["slice"]
    assert worst["difference"] < 0


@pytest.mark.slow
def test_the_tutorial_runs_from_a_new_model_to_a_co_authors_workspace(cpa, tutorial_files, tmp_path, monkeypatch):
    printed = {}
    for words in commands(TUTORIAL):
        printed[words[0]] = succeed(cpa, *on_small_corpus(words)).out
    assert "B is better" in printed["compare"]
    assert "95% interval" in printed["compare"]
    assert re.search(r"belief\+belief .*\nAsker\+belief +20 of 20", printed["teams"])
    assert_the_rule_falls_furthest_behind_on_unstated_recipes()
    # A figure gets its PDF and its .tex file only with Chrome. Its HTML file has the same name.
    for exhibit in re.findall(r"\\input\{(.*?)\}", Path("paper.tex").read_text()):
        assert Path(f"{exhibit}.tex").is_file() or Path(f"{exhibit}.html").is_file(), exhibit
    authors_scores = api.scores(SMALL).set_index("run")["test_f1"].to_dict()

    co_author = tmp_path / "co-author"
    co_author.mkdir()
    shutil.move("runs.zip", co_author)
    Path("together.py").unlink()
    monkeypatch.chdir(co_author)
    monkeypatch.setenv("CPA_HOME", str(co_author / "home"))
    assert cpa("runs", "--json").json == []
    (unpack,) = re.findall(r"`cpa (unpack .*?)`", (ROOT / TUTORIAL).read_text(encoding="utf-8"))
    succeed(cpa, *shlex.split(unpack))
    assert api.scores(SMALL).set_index("run")["test_f1"].to_dict() == authors_scores
    (compare,) = [words for words in commands(TUTORIAL) if words[0] == "compare"]
    assert succeed(cpa, *on_small_corpus(compare)).out == printed["compare"]


@pytest.mark.slow
@pytest.mark.browser
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdfLaTeX")
def test_the_tutorial_ends_in_a_paper(cpa, tutorial_files, monkeypatch):
    """As written: on the default corpus, with Chrome for the figures."""
    monkeypatch.delenv("BROWSER_PATH")
    if not find_chrome():
        pytest.skip("no Chrome")
    for words in commands(TUTORIAL):
        succeed(cpa, *words)
    assert_the_rule_falls_furthest_behind_on_unstated_recipes()
    latex = subprocess.run(["pdflatex", "-halt-on-error", "paper"], capture_output=True, text=True, check=False)
    assert latex.returncode == 0 and "Overfull" not in latex.stdout, latex.stdout[-2000:]


@pytest.mark.parametrize("name", ["together.py", "counter.py", "jaccard.py"])
def test_the_page_on_models_shows_the_examples_as_they_are(name):
    assert (ROOT / "examples" / name).read_text(encoding="utf-8") in blocks("docs/models.md", "python")


@pytest.mark.parametrize("name", shipped_studies())
def test_the_reference_counts_each_studys_runs(name, small):
    runs = len(plan_study(load_study(name, simulate(5)), small).runs)
    assert f"| `{name}` | {runs} |" in (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")


def anchors(page):
    """Of its headings, as GitHub names them. A repeated heading gets a number."""
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    names = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    return {f"{name}-{names[:place].count(name)}".removesuffix("-0") for place, name in enumerate(names)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"


def test_the_glossary_is_the_one_that_the_tooltips_use():
    assert (ROOT / "docs" / "glossary.md").read_text(encoding="utf-8").strip() == glossary.as_markdown()


@pytest.mark.parametrize("environment", ["crafting", "matching"])
def test_the_table_of_names_has_every_shipped_predictor(environment):
    rows = (ROOT / "docs" / "dashboard.md").read_text(encoding="utf-8").splitlines()
    for name in (*MODELS, *control_names(environment)):
        title = title_of(shipped(name, environment))
        assert any(f"`{name}`" in row and row.endswith(f"| {title} |") for row in rows), name


def test_the_smallest_folder_opens():
    game = Path("mine/data/lab/game1")
    game.mkdir(parents=True)
    for name, language in (("plan_game1.json", "json"), ("mcc_game1.log", "log")):
        (game / name).write_text(blocks("docs/data.md", language)[0])
    (game,) = api.load_corpus("mine").games
    assert game.missing_edges(1) == {("IRON_BLOCK", "GOLD_BLOCK"), ("RED_WOOL", "GOLD_BLOCK")}
    assert [message.speaker for message in game.utterances] == [1, 2]
