"""What spreadsheets and hands do to a table: it gives the clean corpus, or a message with its place and cause."""

import csv
import shutil
import zipfile

import openpyxl
import pandas as pd
import pytest

import cpa as api
from cpa.core.errors import CpaError
from cpa.predictors.listener.crafting.chat.conversation import read_chat
from cpa.predictors.listener.wording.spelling import stretches
from cpa.ui.upload import open_uploaded
from tests.lab_games import CHAT, PLANS, as_csv, write

TEA = "g3,tea,water,\ng3,tea,blend,\ng3,blend,leaves,Ben\ng3,blend,mint,Ben\n"
TEA_CHAT = "g3,Ana,leaves and mint\n"


def rows_of(text):
    return [[cell or None for cell in row] for row in csv.reader(text.splitlines())]


def workbook(path, change=lambda book: None, **tables):
    book = openpyxl.Workbook()
    for name, text in ({"plans": PLANS, "chat": CHAT} | tables).items():
        sheet = book.create_sheet(name)
        for row in rows_of(text):
            sheet.append(row)
    change(book)
    book.save(path)
    return path


def rewrite(path, part, change):
    with zipfile.ZipFile(path) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    with zipfile.ZipFile(path, "w") as book:
        for name, data in parts.items():
            book.writestr(name, change(data) if name.endswith(part) else data)
    return path


@pytest.fixture
def clean(tmp_path):
    return api.load_corpus(write(tmp_path / "clean")).digest


def test_a_merged_cell_holds_for_all_its_rows(tmp_path):
    def merge(book):
        for cells in ("A2:A7", "B2:B4", "D5:D6", "E2:E7"):
            book["plans"].merge_cells(cells)
        book["games"].merge_cells("B2:B3")

    plans = "".join(f"{line},{'pan' if place else 'tool'}\n" for place, line in enumerate(PLANS.splitlines())) + TEA
    tables = {"plans": plans, "chat": CHAT + TEA_CHAT, "games": "game,split\ng1,test\ng3,test\n"}
    merged = api.load_corpus(workbook(tmp_path / "lab.xlsx", merge, **tables))
    assert (merged.digest, merged.warnings) == (api.load_corpus(write(tmp_path / "csv", **tables)).digest, ())


def ods(path, tables):
    """`tables` has each sheet's rows. A cell is a text, or a text with the rows that it spans, or None if covered."""

    def cell(value):
        text, rows = value if isinstance(value, tuple) else (value, 1)
        start = f'<table:table-cell office:value-type="string" table:number-rows-spanned="{rows}">'
        return "<table:covered-table-cell/>" if value is None else f"{start}<text:p>{text}</text:p></table:table-cell>"

    sheets = ""
    for name, rows in tables.items():
        lines = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
        sheets += f'<table:table table:name="{name}">{lines}</table:table>'
    spaces = (
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    body = f"<office:body><office:spreadsheet>{sheets}</office:spreadsheet></office:body>"
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr("content.xml", f"<office:document-content {' '.join(spaces)}>{body}</office:document-content>")
    return path


def test_so_it_does_in_an_ods_file(tmp_path, clean):
    plans, chat = (list(csv.reader(text.splitlines())) for text in (PLANS, CHAT))
    plans[4][3], plans[5][3] = ("Ana", 2), None
    assert api.load_corpus(ods(tmp_path / "lab.ods", {"plans": plans, "chat": chat})).digest == clean


def test_a_note_beside_a_table_and_a_broken_formula_in_another_column_are_not_read(tmp_path, clean):
    def scribble(book):
        book["chat"]["D3"], book["plans"]["H12"] = "check this", "game 1 was short"
        book["plans"]["E1"], book["plans"]["E2"] = "notes", "=1/0"

    noted = api.load_corpus(workbook(tmp_path / "lab.xlsx", scribble))
    saved = write(tmp_path / "saved", chat=CHAT.replace("text", "text,,").replace("sauce", "sauce,,check this"))
    assert (noted.digest, noted.warnings, api.load_corpus(saved).digest) == (clean, (), clean)


@pytest.mark.parametrize("stored", [b"<v />", b"<v>0</v>"])
@pytest.mark.parametrize(
    ("sheet", "cell", "message"),
    [
        ("plans", "D7", "sheet plans, row 7: its hidden_from is a formula"),
        ("chat", "D2", "row 2: its second is a form"),
    ],
)
def test_a_formula_that_was_never_calculated_is_named(tmp_path, stored, sheet, cell, message):
    def add_formula(book):
        book["chat"]["D1"], book[sheet][cell] = "second", "=A1"

    path = rewrite(workbook(tmp_path / "lab.xlsx", add_formula), ".xml", lambda xml: xml.replace(b"<v />", stored))
    with pytest.raises(CpaError, match=message):
        api.load_corpus(path)


def test_a_calculated_formula_gives_its_value_also_a_blank(tmp_path, clean):
    def add_formulas(book):
        book["plans"]["D2"], book["plans"]["D6"] = "=X1", "=D5"

    def calculate(xml):
        for formula, value in ((b"X1", b""), (b"D5", b"Ana")):
            xml = xml.replace(b"><f>%s</f><v />" % formula, b' t="str"><f>%s</f><v>%s</v>' % (formula, value))
        return xml

    assert api.load_corpus(rewrite(workbook(tmp_path / "lab.xlsx", add_formulas), ".xml", calculate)).digest == clean


def test_a_damaged_workbook_is_called_so_also_in_a_folder(tmp_path):
    (tmp_path / "lab").mkdir()
    path = workbook(tmp_path / "lab" / "lab.xlsx")
    data = path.read_bytes()
    start = data.index(b"sheet2.xml") + 40
    path.write_bytes(data[:start] + bytes(30) + data[start + 30 :])
    cut_short = rewrite(workbook(tmp_path / "cut.xlsx"), "sheet2.xml", lambda xml: xml[: len(xml) // 2])
    for source in (path, path.parent, cut_short):
        with pytest.raises(CpaError, match="xlsx: is damaged"):
            api.load_corpus(source)


@pytest.mark.parametrize("name", ["NA", "Nan", "none", "-"])
def test_a_speaker_may_have_a_name_that_looks_like_a_blank(tmp_path, name):
    renamed = write(tmp_path / "lab", plans=PLANS.replace("Ben", name), chat=CHAT.replace("Ben", name))
    assert set(api.load_corpus(renamed).games[0].hidden) == {frozenset({"dough"}), frozenset({"tomato sauce"})}


def test_a_semicolon_file_may_have_line_breaks_and_commas_in_its_cells(tmp_path):
    rows = [
        ["game", "speaker", "text"],
        ["g1", "Ben", "you need:\nflour, water, salt,\noil, yeast,\nand time, I think"],
    ]
    commas, semicolons = (write(tmp_path / name, chat=as_csv(rows, delimiter=name)) for name in ",;")
    assert api.load_corpus(semicolons).games[0].utterances[0].text == rows[1][2]
    assert api.load_corpus(semicolons).digest == api.load_corpus(commas).digest


def with_ids(first, second):
    tables = {"plans": PLANS + TEA, "chat": CHAT + TEA_CHAT}
    return {name: text.replace("g1", first).replace("g3", second) for name, text in tables.items()}


CUT = "chat.csv, row 3: has more cells than the header names, or a text that is cut at ','"
AMBIGUOUS = {
    "a nameless last column": ({"chat": "game,speaker,text,\ng1,Ana,how?,\ng1,Ben,flour, water\n"}, CUT),
    "a blank last column": ({"chat": "game,speaker,text,move\ng1,Ana,how?\ng1,Ben,flour, water\n"}, CUT),
    "a blank last cell": ({"chat": "game,speaker,text,notes\ng1,Ana,how?,\ng1,Ben,flour,water,\ng1,Ana,ok,\n"}, CUT),
    "a space before the text": ({"chat": "game,speaker,text,note\ng1,Ana,how?,\ng1,Ben, flour, water\n"}, CUT),
    "a row longer than the others": ({"chat": "game,speaker,text,note\ng1,Ana,how?\ng1,Ben,1,000\ng1,Ana,ok\n"}, CUT),
    "NA for one who never speaks": (
        {"plans": PLANS.replace("Ben", "NA"), "chat": "game,speaker,text\ng1,Ana,hi\n"},
        "row 7: its hidden_from, 'NA', may be a blank or a player",
    ),
    "the same slip in the chat": (
        {"plans": PLANS + "g11,dough,salt,Ana\n", "chat": CHAT + "g11,Ben,and salt\n"},
        "row 8: the game 'g11' .* would fit the plan of 'g1'",
    ),
    "quotes in two messages": (
        {"chat": 'game,speaker,text\ng1,Ana,"how\ng2,Ben,flour\ng2,Ana,so it is 12"\n'},
        "chat.csv, row 2: has a quote .* runs on over lines which look like rows",
    ),
    "NA for a blank and a speaker": (
        {"plans": PLANS.replace(",\n", ",NA\n").replace("Ben", "NA"), "chat": CHAT.replace("Ben", "NA")},
        "plans.csv, row 2: its hidden_from, 'NA', may be a blank or the speaker",
    ),
    "rounded ids": (with_ids("1.79871E+12", "1.79871E+12"), "plans.csv, row 2: .* a spreadsheet has rounded"),
    "rounded ids, saved again": (with_ids("1798710000000", "1798710000000"), "row 2: .* a spreadsheet has rounded"),
    "two ids of one number": (with_ids("07", "7"), "plans.csv, row 8: the game '7' is the same number as '07'"),
    "a slip in a game's name": (
        {"plans": PLANS + TEA.replace("g3,blend,mint", "g33,blend,mint"), "chat": CHAT + TEA_CHAT},
        "plans.csv, row 11: the game 'g33' has no chat or hardly a plan, and this row would fit the plan of 'g3'",
    ),
    "thousands": ({"chat": 'game,speaker,text,second\ng1,Ana,hi,"1,200"\n'}, "row 2: .* or a thousands separator"),
    "an error value": ({"plans": PLANS.replace("Ben", "#N/A")}, "row 7: its hidden_from is the spreadsheet's error"),
    "a very long cell": (
        {"chat": CHAT + f"g1,Ana,{'a' * 200_000}\n"},
        "chat.csv, row 5: its text has 200,000 characters, over the limit of 10,000",
    ),
}


@pytest.mark.parametrize("case", AMBIGUOUS)
def test_an_ambiguous_table_is_refused_with_its_row_and_cause(tmp_path, case):
    tables, message = AMBIGUOUS[case]
    with pytest.raises(CpaError, match=message):
        api.load_corpus(write(tmp_path / "lab", **tables))


ORDINARY = {
    "files joined end to end": {"plans": PLANS + "\ufeff" + PLANS.splitlines()[0].title() + "\n"},
    "a note right beside the plans": {"plans": PLANS.replace("from\n", "from,\n").replace("Ben\n", "Ben,check\n")},
    "a note after a quoted text": {"chat": CHAT.replace("text\n", "text,\n").replace('water"', 'water",check')},
}


@pytest.mark.parametrize("case", ORDINARY)
def test_an_ordinary_table_is_the_clean_corpus(tmp_path, clean, case):
    corpus = api.load_corpus(write(tmp_path / "lab", **ORDINARY[case]))
    assert (corpus.digest, corpus.warnings) == (clean, ())


def test_a_second_line_that_names_a_speaker_and_a_round_id_among_others_are_meant_so(tmp_path):
    tables = with_ids("1700000000000", "1700000000001")
    tables["chat"] += '1700000000001,Ben,"done\nyes, Ana, that is it"\n'
    assert api.load_corpus(write(tmp_path / "lab", **tables)).games[1].utterances[1].text.endswith("that is it")


def test_a_message_in_a_merged_cell_is_said_once(tmp_path):
    corpus = api.load_corpus(workbook(tmp_path / "lab.xlsx", lambda book: book["chat"].merge_cells("C2:C3")))
    assert len(corpus.games[0].utterances) == 2 and "row 3: has no text" in corpus.warnings[0]


def test_a_small_game_without_chat_loads_once_it_is_listed(tmp_path):
    tables = {"plans": PLANS + "g2,dough,salt,\n", "games": "game\ng2\n"}
    assert [game.id for game in api.load_corpus(write(tmp_path / "lab", **tables)).games] == ["g1", "g2"]


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("cp1250", "żurek"), ("cp1251", "тесто"), ("gbk", "面团"), ("mac_roman", "pâte"), ("cp1252", "pâte")],
)
def test_a_table_that_is_not_unicode_is_refused_with_how_to_save_it(encoding, name, home):
    plans = PLANS.replace("crème fraîche", name).encode(encoding)
    with pytest.raises(CpaError, match=r"^plans.csv:4: is not Unicode.*CSV UTF-8"):
        open_uploaded({"plans.csv": plans, "chat.csv": CHAT.encode()})


@pytest.mark.parametrize("packing", ["", "zip", "gztar"])
def test_an_upload_that_was_kept_in_windows_1252_is_converted_and_is_the_same_corpus(tmp_path, home, clean, packing):
    own = write(tmp_path / "lab")
    (own / "plans.csv").write_bytes(PLANS.encode("cp1252"))
    kept = home / "corpora" / "uploads" / "upload-0123abcd"
    source = shutil.make_archive(kept / "lab", packing, own) if packing else shutil.copytree(own, kept)
    assert api.load_corpus(source).digest == clean
    with pytest.raises(CpaError, match="is not Unicode"):
        api.load_corpus(own)


SIGNS = "game,product,ingredient,hidden_from\n" + "".join(
    f"g{game},app,lib,\ng{game},app,C++,\ng{game},lib,C#,Ana\ng{game},lib,x{game},Ana\n" for game in range(5)
)


def test_an_import_tells_names_apart_by_their_signs(tmp_path):
    chat = "game,speaker,text\n" + "".join(f"g{game},Ben,hi\n" for game in range(5))
    lab = write(tmp_path / "lab", plans=SIGNS, chat=chat)
    rows = pd.DataFrame({"game": [f"g{n}" for n in range(5)], "player": 1, "product": "LIB", "predicted": True})
    run = api.import_predictions(rows.assign(ingredient="c#"), lab, task="omk", name="theirs")
    assert set(api.predict(run, lab).query("predicted")["source"]) == {"C#"}
    with pytest.raises(CpaError, match="row 1: 'C' is not a possible ingredient"):
        api.import_predictions(rows.assign(ingredient="C"), lab, task="omk", name="theirs")


def test_an_import_with_rounded_ids_is_told_so_and_no_other_game_is_suggested(matching):
    rows = api.predict("all-candidates", matching, task="omk")
    with pytest.raises(CpaError, match=r"row 1: its game, 1.79871E\+12, is a number that a spreadsheet has rounded"):
        api.import_predictions(rows.assign(game="1.79871E+12"), matching, task="omk", name="theirs")
    with pytest.raises(CpaError, match="'1001251' is not a game") as refusal:
        api.import_predictions(rows.assign(game="1001251"), matching, task="omk", name="theirs")
    assert "Did you mean" not in str(refusal.value) and len(str(refusal.value).splitlines()) == 6


def test_a_material_with_a_plus_in_its_name_can_be_made_and_used(tmp_path):
    plans = "game,product,ingredient,hidden_from\ng1,soup,salt + pepper,\ng1,soup,water,\n"
    lab = write(tmp_path / "lab", plans=plans + "g1,salt + pepper,salt,Ana\ng1,salt + pepper,pepper,Ana\n")
    game = api.new_game(lab, "g1")
    for action in ("make salt + pepper", "make salt + pepper + water"):
        if game.step(action).act != "make":
            assert game.step(action).act == "make"
    assert game.is_finished


def test_a_long_message_is_read_in_stretches_and_a_claim_at_its_end_counts(tmp_path):
    text = "tomato, pizza, " * 600 + "ok. dough is flour and water"
    assert "".join(stretches(text)) == text and max(map(len, stretches(text))) <= 700
    game = api.load_corpus(write(tmp_path / "lab", chat=as_csv([["game", "speaker", "text"], ["g1", "Ben", text]])))
    (reading,) = read_chat(game.games[0].messages, game.games[0].part(1), 1)
    assert (reading.claims[-1].product, reading.claims[-1].parts) == ("dough", ("flour", "water"))
