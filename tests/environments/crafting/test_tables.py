"""Crafting games as tables: reading, faults and export."""

import csv
import shutil
from dataclasses import replace

import pandas as pd
import pytest

import cpa as api
from cpa.core.errors import CpaError
from cpa.core.view import candidates
from cpa.environments.browsing import search
from cpa.environments.crafting.lexicon import Lexicon
from cpa.environments.crafting.made_up import told_game
from cpa.environments.extensions.wording import Wording, note_on
from cpa.files import limits
from cpa.ui.upload import open_uploaded
from tests.lab_games import CHAT, PLANS, as_csv, write, write_lab
from tests.support import AWKWARD, SMALL

SOUND_GAME = "g2,tea,water,\ng2,tea,leaves,\n"


def rows_of(text):
    return list(csv.reader(text.splitlines()))


def test_the_tables_give_the_plan_the_views_and_the_chat(tmp_path):
    corpus = api.load_corpus(write(tmp_path / "kitchen"))
    (game,) = corpus.games
    assert (corpus.name, game.plan.goal, corpus.warnings) == ("kitchen", "pizza", ())
    assert game.missing_edges(1) == {("flour", "dough"), ("water", "dough")}
    assert game.missing_edges(2) == {("tomato", "tomato sauce")}
    assert [(said.second, said.speaker, said.names) for said in game.messages] == [
        (1, 1, ("dough",)),
        (2, 2, ("flour", "water")),
        (3, 2, ("tomato sauce",)),
    ]
    assert Wording.of(corpus.environment).when(2) == "message 2" and not corpus.has_moves and not corpus.has_questions
    assert search(corpus, "creme", "plans") == {"g1": "pizza = crème fraîche + dough + tomato sauce"}


def test_a_view_does_not_show_the_size_or_the_tool_of_a_hidden_recipe(tmp_path):
    known = "game,product,ingredient,hidden_from,tool\ng1,pizza,dough,,\ng1,pizza,water,,\ng1,dough,flour,Ana,{}\n"
    short = api.load_corpus(write(tmp_path / "a", plans=known.format("whisk"))).games[0]
    long = api.load_corpus(write(tmp_path / "b", plans=known.format("bowl") + "g1,dough,water,Ana,bowl\n")).games[0]
    assert short.view(1) == long.view(1) and short.view(2) != long.view(2)
    assert long.missing_edges(1) <= set(candidates(long.view(1), "omk"))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("tomato sauce needs tomatoes", ["tomato sauce", "tomato"]),
        ("TOMATO-sauce, tomatosauce or the sauce", ["tomato sauce"] * 3),
        ("creme fraiche, then Crème", ["crème fraîche"] * 2),
        ("tomatoe suace and buttter", ["tomato sauce", "butter"]),
        ("better later, at four", []),
        ("passata", ["tomato sauce"]),
        ("a bit of A with C++ or C", ["A", "C++", "C"]),
        ("番茄酱和番茄", ["番茄酱", "番茄"]),
        ("what's the goal", ["pizza"]),
    ],
)
def test_names_are_found_in_any_ordinary_spelling(text, names):
    materials = ("pizza", "tomato", "tomato sauce", "crème fraîche", "butter", "water", "flour", "A", "C", "C++")
    found = Lexicon(False, (("passata", "tomato sauce"),)).find(text, (*materials, "番茄", "番茄酱"))
    assert [mention.name for mention in found] == names


def test_a_word_that_fits_two_materials_names_neither():
    found = Lexicon(False).find("rice, ricesauce, paste", ("bowl", "rice paste", "rice sauce"))
    assert [mention.name for mention in found] == ["rice sauce", "rice paste"]


def test_an_alias_comes_from_the_corpus_and_changes_its_digest(tmp_path):
    chat = CHAT + "g1,Ana,the red stuff\n"
    plain = api.load_corpus(write(tmp_path / "a", chat=chat))
    named = api.load_corpus(write(tmp_path / "b", chat=chat, names="material,alias\nTomato Sauce,Red stuff\n"))
    assert [corpus.games[0].messages[-1].names for corpus in (plain, named)] == [(), ("tomato sauce",)]
    assert plain.digest != named.digest


RESAVED = {
    "semicolons": lambda rows: as_csv(rows, delimiter=";").encode(),
    "a hint for Excel": lambda rows: ("sep=;\r\n" + as_csv(rows, delimiter=";")).encode("utf-8-sig"),
    "unicode text": lambda rows: as_csv(rows, delimiter="\t").encode("utf-16"),
    "quoted, in another order": lambda rows: as_csv([row[::-1] for row in rows], quoting=csv.QUOTE_ALL).encode(),
    "padded": lambda rows: as_csv([*([*(f" {cell} " for cell in row), ""] for row in rows), [""] * 5]).encode(),
    "titled": lambda rows: as_csv(
        [["Study 1"], [], [n.title().replace("_", " ") for n in rows[0]], *rows[1:]]
    ).encode(),
    "from R": lambda rows: as_csv([[n or "", *(cell or "NA" for cell in row)] for n, row in enumerate(rows)]).encode(),
}


@pytest.mark.parametrize("way", RESAVED)
def test_a_file_as_a_spreadsheet_saves_it_is_the_same_corpus(tmp_path, way):
    clean = api.load_corpus(write(tmp_path / "clean"))
    (tmp_path / "saved").mkdir()
    for name, text in (("Plans.CSV", PLANS), ("Chat.csv", CHAT)):
        (tmp_path / "saved" / name).write_bytes(RESAVED[way](rows_of(text)))
    saved = api.load_corpus(tmp_path / "saved")
    assert (saved.digest, saved.warnings) == (clean.digest, ())


def test_a_workbook_an_archive_and_sorted_rows_with_numbers_are_the_same_corpus(tmp_path):
    def numbered(text):
        return text.replace("g1", "007").replace("Ana", "1").replace("Ben", "2")

    folder = write(tmp_path / "clean", plans=numbered(PLANS), chat=numbered(CHAT))
    tables = {name: pd.read_csv(folder / f"{name}.csv") for name in ("plans", "chat")}  # hidden_from becomes 1.0.
    tables["plans"] = tables["plans"].sort_values("ingredient")
    with pd.ExcelWriter(tmp_path / "lab.xlsx") as book:
        for name, table in tables.items():
            table.to_excel(book, sheet_name=name.title())
    resaved = write(tmp_path / "resaved", **{name: table.to_csv() for name, table in tables.items()})
    archive = shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "clean")
    sources = (folder, folder / "plans.csv", tmp_path / "lab.xlsx", resaved, archive)
    assert len({api.load_corpus(source).digest for source in sources}) == 1


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"plans": PLANS + "g1,flour,pizza,\n"}, r"plans.csv, row 8: the recipes form a cycle.*rows: 2, 5, 8"),
        ({"plans": PLANS + "g1,salad,tomato,\n"}, r"plans.csv, row 8: 'salad' goes into nothing.*two goals"),
        ({"plans": PLANS + "g1,dough,salt,\n"}, r"plans.csv, row 8: the recipe of 'dough' is half hidden.*row 5"),
        ({"plans": PLANS + "g1,dough,,Ana\n"}, r"plans.csv, row 8: has no ingredient"),
        ({"plans": PLANS + "".join(f"g1,pizza,x{n},\n" for n in range(4))}, r"row 11: 'pizza' has 7 ingredients"),
        ({"plans": PLANS + "".join(f"g1,x{n},x{n + 1},\n" for n in range(130)) + "g1,pizza,x0,\n"}, "limit is 128"),
        ({"chat": CHAT + "g1,Anna,hi\n"}, r"chat.csv, row 5: 'Anna' is a third speaker"),
        ({"chat": "game,speaker,text,second\ng1,Ana,hi,soon\n"}, r"chat.csv, row 2: 'soon' is no second"),
        ({"games": "game,split\ng1,tset\n"}, r"games.csv, row 2: 'tset' is not a split. Did you mean 'test'"),
        ({"games": "game,rules\ng1,mindcraft\n"}, r"row 4: 'pizza' has 3 ingredients, and MindCraft's rules allow two"),
    ],
)
def test_a_broken_game_is_named_with_its_sheet_and_row_and_the_others_load(tmp_path, tables, message):
    with pytest.raises(CpaError, match=message):
        api.load_corpus(write(tmp_path / "alone", **tables))
    corpus = api.load_corpus(write(tmp_path / "two", **tables | {"plans": tables.get("plans", PLANS) + SOUND_GAME}))
    assert [game.id for game in corpus.games] == ["g2"] and "Skipped g1" in corpus.skipped[0]


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"chat": CHAT + "gl,Ana,hi\n"}, "chat.csv, row 5: the game 'gl' is unknown"),
        ({"chat": CHAT + "g1,Ana,#NAME?\n"}, "chat.csv, row 5: has no text"),
        ({"chat": "game,speaker,text,seconds\ng1,Ana,hi,4\n"}, "the column 'seconds' is not read"),
        ({"chat": "game,speaker,text,time\ng1,Ana,hi,4\n"}, "the column 'time' is not read"),
        ({"plans": PLANS + "g1,pizza,Dough,\n"}, "row 8: 'Dough' is read as 'dough'"),
        ({"plans": PLANS + "g1,pizza,creme fraiche,\n"}, "are read as two materials"),
        ({"plans": PLANS + 'g1,pizza,"basil, oil",\n'}, "row 8: 'basil, oil' is read as one material"),
        ({"materials": "game,material\ng1,fluor\n"}, "materials.csv, row 2: 'fluor' is in no recipe"),
        ({"name": "material,alias\n"}, "the table 'name' is not read"),
        ({"names": "material,alias\nduogh,base\n"}, "names.csv, row 2: 'duogh' is in no plan. Did you mean 'dough'"),
    ],
)
def test_what_is_left_out_gets_a_warning(tmp_path, tables, message):
    (warning,) = api.load_corpus(write(tmp_path / "lab", **tables)).warnings
    assert message in warning


@pytest.mark.parametrize(
    ("chat", "message"),
    [
        (CHAT.replace('water"', "water"), r'chat.csv, row 3: has a quote \("\) that is not closed'),
        (CHAT.replace("speaker", "speeker"), "chat.csv, row 1: has no column 'speaker'. Rename 'speeker'"),
        (CHAT + "g1,Ana,yes, please\n", "chat.csv, row 5: has more cells than the header"),
        ("", "chat.csv: is empty"),
    ],
)
def test_a_table_that_cannot_be_read_stops_the_load(tmp_path, chat, message):
    with pytest.raises(CpaError, match=message):
        api.load_corpus(write(tmp_path / "lab", chat=chat))


def test_a_fault_in_a_workbook_names_its_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "lab.xlsx") as book:
        pd.DataFrame({"game": ["g1"], "product": ["pizza"]}).to_excel(book, sheet_name="plans", index=False)
        pd.DataFrame().to_excel(book, sheet_name="chat")
    with pytest.raises(CpaError, match=r"lab.xlsx, sheet plans, row 1: has no column 'ingredient'"):
        api.load_corpus(tmp_path / "lab.xlsx")
    (tmp_path / "cut.xlsx").write_bytes((tmp_path / "lab.xlsx").read_bytes()[:300])
    with pytest.raises(CpaError, match=r"cut.xlsx: is damaged"):
        api.load_corpus(tmp_path / "cut.xlsx")


@pytest.mark.parametrize("out", ["tables", "tables.xlsx"])
def test_an_export_reads_back_as_the_same_games(cpa, tmp_path, out):
    awkward = CHAT + as_csv([["g1", "Ana", text] for text in (AWKWARD, "+ flour", "'=quoted", "two\nlines", "007")])
    sources = {
        "lab": write_lab(tmp_path / "lab"),
        "awkward": write(tmp_path / "awkward", chat=awkward, names="material,alias\ndough,base\n"),
        "simulated": SMALL,
    }
    for name, source in sources.items():
        assert cpa("export", tmp_path / "out" / name / out, "--corpus", source).code == 0
        original, copy = api.load_corpus(source), api.load_corpus(tmp_path / "out" / name / out)
        assert [game.content() for game in copy.games] == [replace(g, videos={}).content() for g in original.games]
        assert (copy.splits, copy.answers_digest) == (original.splits, original.answers_digest)
        assert (copy.environment, copy.simulated, copy.warnings) == (original.environment, original.simulated, ())
    assert "already exists" in cpa("export", tmp_path / "out" / "lab" / out).err


def test_an_export_of_real_chat_has_the_same_run_ids(cpa, tmp_path, reference):
    assert cpa("export", tmp_path / "out", "--corpus", reference / "human-chat").code == 0
    original, copy = api.load_corpus(reference / "human-chat"), api.load_corpus(tmp_path / "out")
    assert (copy.digest, copy.answers_digest, note_on(copy)) == (
        original.digest,
        original.answers_digest,
        note_on(original),
    )


def test_matching_games_are_not_exported(cpa, tmp_path, matching):
    assert "the tables hold crafting games" in cpa("export", tmp_path / "out", "--corpus", matching).err


def test_an_upload_is_kept_in_the_workspace_unless_it_cannot_be_read(tmp_path, home):
    corpus = open_uploaded({"plans.csv": PLANS.encode(), "chat.csv": CHAT.encode()})
    assert api.load_corpus(corpus.source).digest == api.load_corpus(write(tmp_path / "lab")).digest
    with pytest.raises(CpaError, match=r"^uploaded tables \(2\): has no table chat"):
        open_uploaded({"plans.csv": PLANS.encode()})
    assert len(list((home / "corpora" / "uploads").iterdir())) == 1


def test_made_up_plans_have_the_size_that_was_asked_for():
    assert len(told_game(0, limits.TABLE_NODES).plan.nodes) == limits.TABLE_NODES
