import io
import shutil
import subprocess
from dataclasses import replace

import pandas as pd
import pytest

from cpa.analysis.results import Setup, load_results
from cpa.figures import exhibits
from cpa.figures.chrome import find_chrome
from cpa.figures.curves import timeline_figure
from cpa.figures.export import exported, images
from cpa.figures.plan import STYLES, positions, prediction_figure
from cpa.game.tasks import Task
from tests.support import AWKWARD, GOAL, SMALL, rule_rows, say, tiny_game

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex")


def compile_latex(folder, tables):
    body = "\n\\clearpage\n".join(table.decode() for table in tables)
    (folder / "all.tex").write_text(
        f"\\documentclass{{article}}\\usepackage{{booktabs}}\\begin{{document}}\n{body}\n\\end{{document}}", "utf-8"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex"], cwd=folder, capture_output=True
    )
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-1500:]


def test_edges_differ_by_line_style_and_the_goal_is_on_top():
    game = tiny_game()
    assert len({STYLES[kind][1:] for kind in ("known", "found", "missed", "wrongly added")}) == 4
    assert max(positions(game.plan).items(), key=lambda item: item[1][1])[0] == GOAL
    figure = prediction_figure(game, 1, Task.OMK, rule_rows("plan-rule", Task.OMK, game.view(1)))
    drawn = {edge: trace.name for trace in figure.data if trace.name != "known" for edge in trace.meta or ()}
    assert drawn == {"RED_WOOL-GOLD_BLOCK": "found", "IRON_BLOCK-GOLD_BLOCK": "missed"}


def test_a_report_without_chrome_writes_the_rest_and_says_so(filled, cpa, tmp_path, monkeypatch):
    monkeypatch.setenv("BROWSER_PATH", str(tmp_path / "no-chrome"))
    outcome = cpa("report", tmp_path / "out", "--corpus", SMALL)
    assert outcome.code == 0 and "SVG and PDF need Chrome" in outcome.err
    names = {path.name for path in (tmp_path / "out").rglob("*.*")}
    assert {
        "table1.csv",
        "table2-m.tex",
        "table4-m-tests.csv",
        "table3-grounded-m.tex",
        "figure4-grounded-m.html",
    } <= names
    for path in (tmp_path / "out").rglob("*.csv"):
        table = pd.read_csv(path, dtype=str, keep_default_na=False)
        assert not table.apply(lambda column: column.str.contains(r"\bnan\b", case=False)).any().any(), path
        if path.parent.name.startswith("compact"):
            assert (
                set(table["corpus"]) == {SMALL} and set(table["seeds"]) <= {"1 42", "1", "42"} and table["runs"].all()
            )
    assert "Published" in (tmp_path / "out" / "published" / "published-table5.tex").read_text(encoding="utf-8")


def test_a_report_on_an_empty_workspace_says_what_is_missing(cpa, tmp_path, monkeypatch):
    monkeypatch.setenv("BROWSER_PATH", str(tmp_path / "no-chrome"))
    assert (
        "Table 2, Table 3, Table 4, Figure 4"
        in cpa("report", tmp_path / "out", "--corpus", SMALL, "--json").json["left_out"][0]
    )


@needs_latex
def test_every_latex_table_compiles_whatever_the_corpus_is_called(filled, small, tmp_path):
    results = load_results(replace(small, name=AWKWARD))
    every = [*exhibits.all_exhibits(results, Setup(epochs=2), []), *map(exhibits.published_exhibit, range(1, 7))]
    tables = [exported(e, "tex") for e in every if isinstance(e.content, pd.DataFrame) and not e.content.empty]
    assert len(tables) > 15 and rb"\$x\_1\$ 50\% \& \#" in tables[0]
    compile_latex(tmp_path, tables)


def test_users_text_stays_text_in_csv_hover_labels_and_html(small):
    figure, table, _ = exhibits.scoreboard(load_results(replace(small, name=AWKWARD)), Setup(), False)
    assert set(pd.read_csv(io.BytesIO(exported(table, "csv")))["corpus"]) == {f"'{AWKWARD}"}
    assert b"<b>bold" not in exported(figure, "html")
    (hover,) = timeline_figure(tiny_game(say(1, 1, "OPINION", text=AWKWARD))).data[0].hovertext
    assert "&lt;b&gt;bold" in hover and "$" not in hover


@pytest.mark.browser
@pytest.mark.skipif(not find_chrome(), reason="no Chrome")
def test_figures_export_as_svg_and_pdf_with_their_source(filled, small):
    figure = exhibits.scoreboard(load_results(replace(small, name="<b>$a$ & b")), Setup(epochs=2), False)[0]
    svg, pdf = images([(figure, "svg"), (figure, "pdf")])
    assert pdf.startswith(b"%PDF") and figure.run_ids[0].encode() in svg
    assert b"Corpus &lt;b&gt;$a$ &amp; b" in svg.replace(b"&#60;", b"&lt;").replace(b"&#62;", b"&gt;")
