"""Uploaded games in the sidebar."""

import shutil

import pytest

from cpa.core.errors import CpaError
from cpa.environments.crafting.tables.writer import write_tables
from cpa.environments.sources import load_corpus
from cpa.ui.upload import open_uploaded
from tests.lab_games import CHAT, PLANS, write
from tests.ui.driving import markup, press, rerun, visit


def test_every_upload_stays_in_the_list_under_a_name_of_its_own(tmp_path):
    for place, chat in enumerate([CHAT, CHAT + "g1,Ana,thanks\n"]):
        archive = shutil.make_archive(tmp_path / f"lab{place}", "zip", write(tmp_path / str(place), chat=chat))
        files = {"lab.zip": (tmp_path / archive).read_bytes()}
        assert open_uploaded(files).source == open_uploaded(files).source
    assert {"lab.zip", "lab (2).zip"} <= set(visit("games").selectbox(key="widget-corpus").options)


def test_two_workbooks_are_both_named_in_the_refusal(tmp_path):
    write_tables(load_corpus(write(tmp_path / "lab")), book := tmp_path / "lab.xlsx")
    with pytest.raises(CpaError, match=r"^uploaded tables: holds a\.xlsx and b\.xlsx\."):
        open_uploaded({"a.xlsx": book.read_bytes(), "b.xlsx": book.read_bytes()})


def test_a_skipped_games_cause_stands_above_the_page_without_its_folders():
    plans = PLANS + "g2,tea,water,\ng2,water,tea,\n"
    files = [("plans.csv", plans.encode(), "text/csv"), ("chat.csv", (CHAT + "g2,Ana,hi\n").encode(), "text/csv")]
    app = press(rerun(visit("games").file_uploader(key="upload-0").set_value(files)), "Open")
    shown = markup(rerun(app))
    assert shown.index("Skipped g2: plans.csv, row 9: the recipes form a cycle") < shown.index("<h1>")
