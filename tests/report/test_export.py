import io
import math
import re
import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import pandas as pd
import plotly.graph_objects as go
import pytest
from pypdf import PdfReader

from cpa.analysis.asking.contenders import find_pair
from cpa.analysis.experiments.ablation import families
from cpa.analysis.scores.grouping import control_conditions
from cpa.analysis.scores.results import load_results
from cpa.analysis.scores.setups import Setup
from cpa.core.drawing import Matrix, MatrixCell
from cpa.core.errors import CpaError
from cpa.core.tasks import Task
from cpa.environments.crafting.environment import CRAFTING
from cpa.environments.extensions.wording import note_on
from cpa.report.exhibits import study as exhibits
from cpa.report.exhibits.exhibit import Exhibit
from cpa.report.exhibits.pair import PairExhibits
from cpa.report.export.chrome import draw, find_chrome
from cpa.report.export.formats import exported, images
from cpa.report.export.latex_text import escaped
from cpa.report.viewer.picture_data import layers
from cpa.report.viewer.pictures import Frame, Mark, Picture, prediction_picture
from cpa.runs.store import statuses
from tests.support import AWKWARD, GOAL, SMALL, rule_rows, tiny_game

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex")


LAYOUTS = {
    "two columns": r"\documentclass[twocolumn,a4paper,11pt]{article}\usepackage[margin=2.5cm]{geometry}",
    "plain": r"\documentclass{article}",
}


def compile_latex(folder, files):
    """In both layouts. Anything that sticks out, or a label that stands twice, fails."""
    body = "\n".join(rf"\input{{{path.relative_to(folder).as_posix()}}}\clearpage" for path in files)
    for start in (*LAYOUTS.values(), LAYOUTS["plain"]):
        (folder / "all.tex").write_text(
            rf"{start}\usepackage{{booktabs,graphicx}}\begin{{document}}{body}\end{{document}}"
        )
        done = subprocess.run(
            ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex"], cwd=folder, capture_output=True
        )
        log = done.stdout.decode(errors="replace")
        assert done.returncode == 0, log[-1500:]
        assert not re.findall(r".*\n(?:Overfull|.*Float too large|.*multiply defined).*\n.*", log)


def test_the_goal_is_on_top_and_each_edge_is_marked_by_what_became_of_it():
    game = tiny_game()
    assert [box.name for box in layers(CRAFTING.draw(game, None))[0]] == [GOAL]
    (frame,) = prediction_picture(CRAFTING, game, 1, Task.OMK, [rule_rows("plan-rule", Task.OMK, game.view(1))]).frames
    marks = {edge: mark for edge, mark in frame.marks.items() if mark is not Mark.KNOWN}
    assert marks == {("RED_WOOL", "GOLD_BLOCK"): Mark.FOUND, ("IRON_BLOCK", "GOLD_BLOCK"): Mark.MISSED}


@pytest.mark.skipif(not shutil.which("false"), reason="no program that only fails")
def test_a_chrome_that_starts_and_fails_is_named_without_a_traceback(monkeypatch):
    monkeypatch.setenv("BROWSER_PATH", "false")
    with pytest.raises(CpaError, match=r"false could not draw the figures \(.+\)\. Set BROWSER_PATH") as raised:
        draw([(go.Figure(layout={"width": 100, "height": 100}), "svg")])
    assert "Traceback" not in str(raised.value) and "hung" not in str(raised.value)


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
        if path.parent.name.startswith("compact-2"):
            assert (
                set(table["corpus"]) == {SMALL}
                and set(table["seeds"]) <= {"1 42", "1", "42", ""}
                and table["runs"].all()
            )
    assert "Published" in (tmp_path / "out" / "published" / "published-table5.tex").read_text(encoding="utf-8")


def test_a_report_on_an_empty_workspace_says_what_is_missing(cpa, tmp_path, monkeypatch):
    monkeypatch.setenv("BROWSER_PATH", str(tmp_path / "no-chrome"))
    assert (
        "Table 2, Table 3, Table 4, Figure 4"
        in cpa("report", tmp_path / "out", "--corpus", SMALL, "--json").json["left_out"][0]
    )


def test_a_table_whose_rows_all_say_the_same_keeps_its_columns():
    table = pd.DataFrame({"predictor": ["listener"] * 2, "verdict": ["inconclusive"] * 2})
    assert b"listener & inconclusive" in exported(Exhibit("same", "Same", table, "simulated", "", None), "tex")


@pytest.mark.slow
@needs_latex
def test_every_latex_table_compiles_whatever_the_corpus_is_called(filled, small, tmp_path):
    results = load_results(replace(small, name=AWKWARD))
    every = [*exhibits.all_exhibits(results, Setup(epochs=2), []), *map(exhibits.published_exhibit, range(1, 7))]
    tables = {tmp_path / f"{e.name}.tex": exported(e, "tex") for e in every if e.is_table and not e.is_empty}
    for path, content in tables.items():
        path.write_bytes(content)
    assert len(tables) > 15 and rb"\$x\_1\$ 50\% \& \#" in tables[tmp_path / "cpa.tex"]
    compile_latex(tmp_path, tables)


@needs_latex
@pytest.mark.browser
@pytest.mark.skipif(not find_chrome(), reason="no Chrome")
@pytest.mark.slow
def test_the_whole_report_fits_both_layouts_and_its_figures_are_camera_ready(filled, cpa, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cpa("report", "report", "--corpus", SMALL).code == 0
    assert cpa("compare", "grounded", "listener", "--task", "omk", "--corpus", SMALL, "--out", "pair").code == 0
    figures = list(tmp_path.glob("[rp]*/**/*.pdf"))
    compile_latex(tmp_path, sorted(tmp_path.glob("[rp]*/**/*.tex")))
    assert len(figures) > 12
    for path in figures:
        (page,), sizes = (reader := PdfReader(path)).pages, []
        text = page.extract_text(
            visitor_text=lambda text, cm, tm, font, size, sizes=sizes: (
                text.strip() and sizes.append(size * math.hypot(*cm[:2]) * math.hypot(*tm[:2]))
            )
        )
        assert min(sizes) >= 7 and min(abs(page.mediabox.width - width) for width in (221, 452)) < 2, path
        assert not re.search("[0-9a-f]{16}", text) and reader.metadata.title not in text
        assert (
            re.search("Runs: [0-9a-z]", reader.metadata.subject) and r"\caption" in path.with_suffix(".tex").read_text()
        )


def test_a_table_has_its_best_score_in_bold_true_minus_signs_and_numbers_in_csv(filled, small):
    _, table, differences = exhibits.scoreboard(load_results(small), Setup(epochs=2), False)
    numbers = pd.read_csv(io.BytesIO(exported(table, "csv")))
    assert numbers[["OMK", "OMK sd", "OMK interval low", "PMK accepted"]].dtypes.eq(float).all()
    bold = re.findall(r"\\textbf\{\\boldmath ([\d.]+)", exported(table, "tex").decode())
    assert set(bold) == {f"{numbers[task].max():.1f}" for task in ("OMK", "PMK")}
    assert r"\ensuremath{-}" in (text := exported(differences, "tex").decode()) and not re.search(r"[ \[}]-\d", text)
    other = exhibits.scoreboard(load_results(replace(small, name="other")), Setup(epochs=2), False)[1]
    assert other.unique_name != table.unique_name


def test_users_text_stays_text_in_csv_and_html(small):
    figure, table, _ = exhibits.scoreboard(load_results(replace(small, name=AWKWARD)), Setup(), False)
    assert set(pd.read_csv(io.BytesIO(exported(table, "csv")))["corpus"]) == {f"'{AWKWARD}"}
    assert b"<b>bold" not in exported(figure, "html")


@pytest.mark.browser
@pytest.mark.skipif(not find_chrome(), reason="no Chrome")
def test_figures_export_as_svg_and_pdf_with_their_source(filled, small):
    figure = exhibits.scoreboard(load_results(replace(small, name="<b>$a$ & b")), Setup(epochs=2), False)[0]
    svg, pdf = images([(figure, "svg"), (figure, "pdf")])
    assert pdf.startswith(b"%PDF") and figure.run_ids[0].encode() in svg
    assert "Corpus <b>$a$ & b" in ElementTree.fromstring(svg).find("{*}metadata").text


@pytest.mark.slow
@pytest.mark.skipif(not find_chrome(), reason="no Chrome")
def test_a_matrix_exports_as_the_page_draws_it_and_its_text_stays_text():
    cell = MatrixCell(73, True, AWKWARD)
    picture = Picture(CRAFTING, Matrix(("<b>row",), ("column",), {("<b>row", "column"): cell}), (Frame({}),))
    exhibit = Exhibit("matrix", "A matrix", picture, "corpus", "", Setup(), is_narrow=True)
    svg, pdf = images([(exhibit, "svg"), (exhibit, "pdf")])
    texts = list(ElementTree.fromstring(svg).itertext())
    assert {"<b>row", "73"} <= set(texts)
    (page,) = PdfReader(io.BytesIO(pdf)).pages
    assert "73" in page.extract_text() and page.mediabox.width == pytest.approx(221, abs=1)


def test_a_csvs_heads_are_guarded_against_formulas():
    table = pd.DataFrame({"slice": ["all"], "=cmd|x": [1]})
    assert b"slice,'=cmd|x," in exported(Exhibit("one", "One", table, "simulated", "", None), "csv")


@needs_latex
def test_every_table_fits_its_place_at_full_size_with_booktabs_alone_and_all_its_columns(filled, small, tmp_path):
    results = load_results(small)
    pair = PairExhibits(results, *find_pair(results, Task.OMK, "grounded", "graph"))
    every = [*exhibits.all_exhibits(results, Setup(epochs=2), []), *map(exhibits.published_exhibit, range(1, 7))]
    tables = {e.name: exported(e, "tex").decode() for e in (*every, *pair.all()) if e.is_table and not e.is_empty}
    check = r"\ifdim\wd0>\linewidth\errmessage{%s is too wide}\fi\centerline"
    body = "".join(source.replace(r"\centerline", check % name) + r"\clearpage" for name, source in tables.items())
    (tmp_path / "all.tex").write_text(
        rf"{LAYOUTS['two columns']}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}", encoding="utf-8"
    )
    done = subprocess.run(["pdflatex", "-halt-on-error", "all.tex"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout[-800:]
    heads = re.findall(r"\\toprule\n(.*)", tables["table2-m-verdicts"])
    assert heads and all("difference" in head and "verdict" in head for head in heads)


def test_a_long_table_goes_on_in_further_floats_and_loses_no_row():
    table = pd.DataFrame({"task": ["OMK"] * 100, "name": [f"row{number}" for number in range(100)], "score": 1})
    source = exported(Exhibit("long", "Long", table, "simulated", "", None, grouped_by=("task",)), "tex").decode()
    assert re.findall(r"row\d+", source) == table["name"].tolist()
    assert source.count(r"\begin{tabular}") == source.count("OMK") == 2


def test_captions_say_what_their_figures_hold(filled, small):
    results = load_results(small)
    (family,) = (family for family in families(results, Setup(epochs=2), "features") if family.model_id == "grounded")
    ablation = exhibits.ablation_plot(results, family, 3.5)
    assert "bars are paired 95% intervals (thick: 90%) over 4 test games and 2 seeds" in ablation.caption
    assert "±3.5" in ablation.caption
    assert all(
        control.name.words in ablation.figure.layout.yaxis.ticktext
        for control in control_conditions(small, Task.PMK, None)
    )
    assert "mean over 2 seeds" in exhibits.scoreboard(results, Setup(epochs=2), False)[0].caption

    figure, table, _ = exhibits.scoreboard(load_results(small, []), Setup(), False)
    assert "4 test games" in figure.caption and "seed" not in figure.key + table.title + table.key
    seedless = PairExhibits(results, *find_pair(results, Task.OMK, "listener", "plan-search"))
    assert not any("seed" in exhibit.key for exhibit in (seedless.difference, *seedless.by_slice))


def test_a_caption_has_at_most_60_words_and_its_notes_have_the_rest(filled, small):
    results = load_results(small)
    pair = PairExhibits(results, *find_pair(results, Task.OMK, "listener", "plan-search"))
    assert "A is Listener (chat text), and B is Rule: search the plan" in pair.difference_figure.caption
    for exhibit in (*exhibits.all_exhibits(results, Setup(epochs=2), statuses()), *pair.all(), pair.difference_figure):
        assert len(exhibit.caption.split()) <= 60 and small.name in exhibit.caption
        whole = f"{exhibit.caption} {exhibit.notes}"
        assert all(part in whole for part in (exhibit.key, exhibit.remark, exhibit.background, note_on(small)))


def test_a_report_can_be_limited_to_some_models(filled, cpa, tmp_path, monkeypatch):
    monkeypatch.setattr("cpa.report.export.folder.images", lambda wanted: [b""] * len(wanted))
    files = cpa("report", tmp_path / "out", "--corpus", SMALL, "--model", "listener,graph", "--json").json["files"]
    assert set(pd.read_csv(tmp_path / "out" / "runs.csv")["model"]) == {"listener", "graph"}
    assert not [file for file in files if "grounded" in file]
    assert "Did you mean 'graph'" in cpa("report", tmp_path / "out", "--corpus", SMALL, "--model", "grahp").err


@needs_latex
def test_any_character_compiles_and_a_polish_name_prints(tmp_path):
    assert escaped("Łukasz") == r"{\L}ukasz"
    lines = [escaped(" ".join(map(chr, range(first, first + 32)))) for first in range(0, 0x2400, 32)]
    (tmp_path / "all.tex").write_text(
        "\n\n".join([r"\documentclass{article}\begin{document}", *lines, r"\end{document}"]), encoding="ascii"
    )
    done = subprocess.run(["pdflatex", "-halt-on-error", "all.tex"], cwd=tmp_path, capture_output=True, check=False)
    assert done.returncode == 0, done.stdout[-500:]
