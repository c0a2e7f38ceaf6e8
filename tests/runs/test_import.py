import json

import pandas as pd
import pytest

import cpa as api
from tests.support import SMALL
from tests.ui.driving import assert_sound, visit

ON = ("--corpus", SMALL, "--json")


@pytest.fixture
def edges():
    table = api.predict("plan-search", SMALL, task="omk").drop(columns="missing")
    return table.assign(probability=0.25 + table["probability"] / 2)


def imported(cpa, path, task="omk", *more):
    return cpa("import", path, "--task", task, "--name", "theirs", *more, *ON)


def test_every_spelling_of_a_file_is_the_same_run_with_the_predictors_own_score(cpa, edges, tmp_path):
    shouted = edges.assign(product=edges["product"].str.lower().str.replace("_", " "), game=edges["game"].str.upper())
    texts = [
        edges.to_csv(index=False),
        edges.to_csv(),
        edges.drop(columns="predicted").to_csv(index=False, sep="\t"),
        "My results;;\n\n" + edges.to_csv(index=False, sep=";", decimal=",").replace("\n", "\r\n;;;;;\r\n"),
        shouted.rename(columns=str.title).astype({"Player": float, "Predicted": int}).to_csv(index=False),
        edges.astype({"player": float}).to_csv(index=False, float_format="%.17E"),
        edges.to_json(orient="records"),
    ]
    rows = []
    for text in texts:
        (tmp_path / "p.csv").write_bytes(text.encode("utf-8-sig"))
        rows.append(imported(cpa, tmp_path / "p.csv").json)
    edges.set_index(["game", "player"]).to_parquet(tmp_path / "p.parquet")
    rows.append(imported(cpa, tmp_path / "p.parquet").json)
    assert {row["run"] for row in rows} == {api.import_predictions(edges, SMALL, task="omk", name="theirs")}
    scores = api.score_table(SMALL).query("task == 'omk'").set_index("model")
    assert scores.loc["theirs", ["f1", "low", "high"]].equals(scores.loc["plan-search", ["f1", "low", "high"]])
    assert (
        scores.loc["theirs", "f1"] == rows[0]["test_f1"]
        and "theirs · imported" in api.result_tables(SMALL)["cpa"]["predictor"].tolist()
    )


@pytest.mark.parametrize(("task", "control"), [("pmk", "copy"), ("intention", "majority")])
def test_what_predict_prints_can_be_imported(cpa, tmp_path, task, control):
    views = cpa("predict", control, "--task", task, *ON).json
    (tmp_path / "p.json").write_text(json.dumps(views))
    assert cpa("predict", imported(cpa, tmp_path / "p.json", task).json["run"], *ON).json == views


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(game=t["game"].mask(t.index == 3, "sim999")), "row 5: 'sim999' is not a game"),
        (
            lambda t: t.assign(product=t["product"].mask(t.index == 0, "WOOD")),
            "row 2: 'WOOD' is not a possible product in",
        ),
        (lambda t: t.rename(columns={"product": "ingredient", "ingredient": "product"}), "is reversed"),
        (lambda t: pd.concat([t.head(2), t]), "row 4: it is a duplicate of row 2"),
        (lambda t: t.assign(probability=50), "is not from 0 to 1"),
        (lambda t: t.assign(player=0), "Write 1 or 2"),
        (lambda t: t.drop(columns=["predicted", "probability"]), "no column predicted or probability"),
        (lambda t: t.head(0), "has no rows"),
    ],
)
def test_a_fault_is_named_with_its_row_and_nothing_is_stored(cpa, edges, tmp_path, change, message):
    change(edges).to_csv(tmp_path / "p.csv", index=False)
    outcome = imported(cpa, tmp_path / "p.csv")
    assert outcome.code == 2 and "p.csv" in outcome.err and message in outcome.err and cpa("runs", "--json").json == []


def test_missing_views_and_answers_are_counted_and_score_as_misses(cpa, edges, tmp_path):
    edges.query("player == 1 and predicted").to_csv(tmp_path / "p.csv")
    half = imported(cpa, tmp_path / "p.csv")
    assert "4 of 8 views are missing" in half.err and half.json["test_f1"] <= 50
    answers = api.predict("majority", SMALL, task="status")
    answers.assign(predicted=answers["answer"]).iloc[3:].to_csv(tmp_path / "a.csv")
    most = imported(cpa, tmp_path / "a.csv", "status")
    assert "3 questions without an answer" in most.err and 50 < most.json["test_f1"] < 100


def test_seeds_of_one_name_form_one_condition(edges):
    for seed, table in enumerate([edges, edges.assign(predicted=True)]):
        api.import_predictions(table, SMALL, task="omk", name="theirs", seed=seed)
    row = api.score_table(SMALL).query("model == 'theirs'").iloc[0]
    assert row["seeds"] == 2 and row["sd"] > 5


def run_of(table, **more):
    return api.import_predictions(table, SMALL, task="omk", name="theirs", **more)


def test_more_spellings_are_the_same_run(cpa, edges, tmp_path):
    edges = edges.assign(probability=0.6)  # So that only the decisions tell the edges apart.
    run = run_of(edges)
    ticked = edges.assign(predicted=edges["predicted"].map({True: "x", False: ""}))
    assert run_of(edges.rename(columns={"predicted": "Prediction"})) == run_of(ticked) == run
    assert run_of(ticked.drop(columns="probability")) == run_of(edges.drop(columns="probability"))
    assert run_of(edges.assign(task="Own missing knowledge", note=pd.NA, prediction=0.3)) == run
    edges.assign(vector=[[0.5, 1.0]] * len(edges)).to_parquet(tmp_path / "p.parquet")
    edges.to_csv(tmp_path / "p.csv.gz", index=False)
    with pd.ExcelWriter(tmp_path / "p.xlsx") as book:
        pd.DataFrame({"game": ["all"], "player": [1], "f1": [50]}).to_excel(book, sheet_name="notes")
        edges.to_excel(book, sheet_name="omk", startrow=2)
    for name in ("p.jsonl", "p.json", "p.jsonl.gz"):
        edges.to_json(tmp_path / name, orient="records", lines=True)
    assert {imported(cpa, path).json["run"] for path in tmp_path.glob("p.*")} == {run}
    edges.to_csv(tmp_path / "p.csv.bz2")
    assert "is compressed" in imported(cpa, tmp_path / "p.csv.bz2").err


def test_another_task_and_reversed_edges_are_refused_also_with_the_truth_beside_them():
    table = api.predict("plan-search", SMALL, task="omk")
    with pytest.raises(api.CpaError, match="its task is pmk, not omk"):
        run_of(table.assign(task="pmk"))
    with pytest.raises(api.CpaError, match="is reversed"):
        run_of(table.rename(columns={"product": "ingredient", "ingredient": "product"}))


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        (lambda t: t.assign(player=3 - t["player"]), "player is the one who predicts"),
        (
            lambda t: t.assign(ingredient=t["product"]).drop_duplicates(["game", "player", "product"]),
            "no candidates of OMK",
        ),
        (lambda t: t.drop(columns="predicted").assign(probability=1 - t["probability"]), "ranks the missing edges"),
        (lambda t: t.drop(columns="predicted").assign(probability=t["probability"] / 100), "accepts no edge"),
        (lambda t: t.dropna().assign(predicted=~t["predicted"]), "lower probabilities than the others"),
        (lambda t: t.assign(missing=False), "differs from this corpus's truth"),
        (lambda t: t.rename(columns={"probability": "probabilty"}), "probabilty is not read"),
    ],
)
def test_an_ordinary_slip_gets_a_warning(cpa, tmp_path, change, warning):
    table = api.predict("plan-search", SMALL, task="omk", split="all").drop(columns=["missing", "seen"])
    table.to_csv(tmp_path / "p.csv")
    assert imported(cpa, tmp_path / "p.csv").json["warnings"] == []
    change(table).to_csv(tmp_path / "p.csv")
    assert warning in imported(cpa, tmp_path / "p.csv").err


@pytest.mark.parametrize("name", ["llama3:8b", "Bara, 2023", "gpt-4o, t=0: best", "a.py:Mine"])
def test_any_name_can_be_compared(cpa, edges, name):
    for seed in (1, 2):
        api.import_predictions(edges, SMALL, task="omk", name=name, seed=seed)
    compared = api.compare(name, "plan-search", SMALL, task="omk")
    assert compared["difference"] == 0 and name in compared["a"]
    assert cpa("compare", "plan-rule", name, "--task", "omk", *ON).json["b"] == compared["a"]
    assert_sound(visit("compare", a=name, b="plan-rule"))


def test_answers_to_another_task_get_a_warning(cpa, tmp_path):
    api.predict("majority", SMALL, task="knowledge").to_csv(tmp_path / "p.csv")
    assert imported(cpa, tmp_path / "p.csv", "knowledge").json["warnings"] == []
    assert "differs from this corpus's Status question" in imported(cpa, tmp_path / "p.csv", "status").err
