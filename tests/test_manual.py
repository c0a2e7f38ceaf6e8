"""The manual's commands and examples work as written."""

import re
import shlex
import shutil
import subprocess

import pandas as pd
import pytest

from cpa.environments.crafting.simulator import simulate
from cpa.experiments.study import load_study, plan_study, shipped_studies
from cpa.report.chrome import find_chrome
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    lines = [shlex.split(line, comments=True) for block in blocks(page, "sh") for line in block.splitlines()]
    return [words[1:] for words in lines if words[:1] == ["cpa"]]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BROWSER_PATH", "no-chrome")
    (tmp_path / "mine.toml").write_text(blocks("docs/reference.md", "toml")[0])


def test_the_reference_runs_from_top_to_bottom(cpa):
    for words in commands("docs/reference.md"):
        outcome = cpa(*words)
        assert outcome.code == 0 and outcome.out, (words, outcome.err)
    for example in blocks("docs/reference.md", "python"):
        exec(example, {})


@pytest.mark.parametrize("page", ["README.md", "docs/results.md", "docs/performance.md", "docs/models.md"])
def test_the_long_commands_are_accepted(cpa, page, tmp_path, matching):
    """Studies are planned but not run; the rest have their flags parsed."""
    for example in blocks(page, "toml"):
        (tmp_path / "folds.toml").write_text(example)
    assert commands(page)
    stand_ins = {"human-chat": "simulated:games=10", "dialop:design": str(matching)}
    for words in commands(page):
        words = [stand_ins.get(word, word) for word in words]
        outcome = cpa(*words, "--dry-run" if words[0] == "study" else "--help")
        assert outcome.code == 0, (words, outcome.err)


@pytest.mark.slow
@pytest.mark.browser
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdfLaTeX")
def test_the_tutorial_ends_in_a_paper(cpa, tmp_path, monkeypatch):
    monkeypatch.delenv("BROWSER_PATH")
    if not find_chrome():
        pytest.skip("no Chrome")
    shutil.copy(ROOT / "examples" / "together.py", tmp_path)
    for name, language in (("sweep.toml", "toml"), ("paper.tex", "latex")):
        (tmp_path / name).write_text(blocks("docs/tutorial.md", language)[0])
    for words in commands("docs/tutorial.md"):
        assert (outcome := cpa(*words)).code == 0, (words, outcome.err)
    slices = pd.read_csv("pair/slices-omk-together-listener.csv")
    assert "never stated" in slices.loc[slices["difference"].idxmin(), "slice"]
    latex = subprocess.run(["pdflatex", "-halt-on-error", "paper"], capture_output=True, text=True, check=False)
    assert latex.returncode == 0 and "Overfull" not in latex.stdout, latex.stdout[-2000:]


@pytest.mark.parametrize("name", ["together.py", "counter.py"])
def test_the_page_on_models_shows_the_examples_as_they_are(name):
    assert (ROOT / "examples" / name).read_text(encoding="utf-8") in blocks("docs/models.md", "python")


@pytest.mark.parametrize("name", shipped_studies())
def test_the_reference_counts_each_studys_runs(name, small):
    runs = len(plan_study(load_study(name, simulate(5)), small).runs)
    assert f"| `{name}` | {runs} |" in (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
