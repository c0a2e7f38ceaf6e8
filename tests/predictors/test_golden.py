"""A stored run stands for what its version computes, so each shipped predictor's test predictions are pinned.

golden/ has a file for each environment and task. A row is an edge or a question. A column is a run, headed by its
predictor and its version. A cell holds a probability and a decision. An empty cell is a rejected edge at 0.

If a result changes on purpose, raise the predictor's `version`. Then write the files anew:

    python -m tests.predictors.test_golden

That leaves a column as it is while its version stays, so it cannot hide a change that lacks a new `version`.
"""

import csv
import os
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest

import cpa
from cpa.predictors.shipped import MODELS, control_names
from cpa.runs.store import StoredJob
from tests.matching_games import invented_line, write_lines
from tests.support import NETWORKS, SMALL

FOLDER = Path(__file__).with_name("golden")
TOLERANCE = 2e-3  # Other CPUs round differently. Without AVX, the largest change that we measured was 5e-5.
# After two epochs the baseline's edges all lie near 0.048, so the usual tolerance could not tell them apart.
BASELINE_TOLERANCE = 2e-4
THRESHOLD = 0.5
# A prediction does not show its second-best answer, so a tie cannot be seen. This many in a run may be ties.
TIED_ANSWERS = 2

CRAFTING_MODELS = ("listener", *NETWORKS)
CRAFTING_RULES = ("all-candidates", "plan-rule", "copy", "plan-search", "plan-and-moves", "plan-and-words")
MATCHING_RULES = ("all-candidates", "own-table", "named-cells", "last-proposal")
ANSWER_CONTROLS = ("majority", "question-only")
PREDICTORS = {
    ("crafting", "omk"): (*CRAFTING_MODELS, *CRAFTING_RULES, "copy-else-plan"),
    ("crafting", "pmk"): (*CRAFTING_MODELS, *CRAFTING_RULES),
    ("crafting", "status"): (*CRAFTING_MODELS, *ANSWER_CONTROLS),
    ("crafting", "knowledge"): (*CRAFTING_MODELS, *ANSWER_CONTROLS),
    ("crafting", "intention"): (*CRAFTING_MODELS, *ANSWER_CONTROLS),
    ("matching", "omk"): ("listener", "grounded", *MATCHING_RULES),
    ("matching", "pmk"): ("listener", "grounded", *MATCHING_RULES, "named-cells-oracle"),
    ("matching", "knowledge"): ("listener", "grounded", *ANSWER_CONTROLS),
}
CASES = [(environment, task, model) for (environment, task), models in PREDICTORS.items() for model in models]
EDGE_TASKS = ("omk", "pmk")


class Prediction(NamedTuple):
    probability: float
    decision: str  # "yes" or "no" for an edge, or else the answer.


class Run(NamedTuple):
    version: str
    predictions: dict[tuple[str, ...], Prediction]  # By the values of `key_columns`.


RULED_OUT = Prediction(0.0, "no")


def key_columns(task):
    if task in EDGE_TASKS:
        return ["game", "player", "source", "target"]
    return ["game", "player", "second", "subject"]


def train_and_predict(corpus, task, model):
    network = {"epochs": 2, "modalities": "M"} if model in NETWORKS else {}
    options = {"redraws": 20} if model == "grounded" else {}
    run_id = cpa.train(corpus, task=task, model=model, device="cpu", options=options, **network)
    table = cpa.predict(run_id, corpus, device="cpu").dropna(subset="probability")
    keys = table[key_columns(task)].fillna("").astype(str).itertuples(index=False, name=None)
    decisions = table["predicted"]
    if task in EDGE_TASKS:
        decisions = decisions.map({True: "yes", False: "no"})
    predictions = dict(zip(keys, map(Prediction, table["probability"], decisions), strict=True))
    assert len(predictions) == len(table), "an edge or a question has two rows"
    return Run(str(StoredJob(run_id).training().spec.version), predictions)


def golden_file(environment, task):
    return FOLDER / f"{environment}-{task}.csv"


def read_golden(environment, task):
    """The pinned runs, by their predictor's name."""
    with golden_file(environment, task).open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    key_width = len(key_columns(task))
    runs = {}
    for column in range(key_width, len(header)):
        model, version = header[column].split()
        predictions = {}
        for row in rows:
            if row[column]:
                probability, decision = row[column].split(maxsplit=1)
                predictions[tuple(row[:key_width])] = Prediction(float(probability), decision)
        runs[model] = Run(version, predictions)
    return runs


def cell_text(prediction):
    rounded = Prediction(round(prediction.probability, 4), prediction.decision)
    if rounded == RULED_OUT:
        return ""
    return f"{rounded.probability:g} {rounded.decision}"


def reading_order(key):
    """Sorts the second 70 before 144."""
    return [part.zfill(10) if part.isdigit() else part for part in key]


def write_golden(environment, task, runs):
    keys = {key for run in runs.values() for key in run.predictions}
    headings = [f"{model} {run.version}" for model, run in runs.items()]
    with golden_file(environment, task).open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*key_columns(task), *headings])
        for key in sorted(keys, key=reading_order):
            cells = [cell_text(run.predictions.get(key, RULED_OUT)) for run in runs.values()]
            if any(cells):
                writer.writerow([*key, *cells])


def is_borderline(edge, pinned, tolerance):
    """Whether the edge lies at the threshold, or ties with an edge of its view that was decided the other way."""
    prediction = pinned.get(edge, RULED_OUT)
    if abs(prediction.probability - THRESHOLD) <= tolerance:
        return True
    view = edge[:2]
    rivals = [rival for key, rival in pinned.items() if key[:2] == view and rival.decision != prediction.decision]
    return any(abs(rival.probability - prediction.probability) <= tolerance for rival in rivals)


def differences(task, pinned, actual, tolerance=TOLERANCE):
    """A line for each prediction that differs by more than rounding can explain."""
    lines = []
    possible_ties = []
    for key in sorted({*pinned, *actual}):
        before = pinned.get(key, RULED_OUT)
        after = actual.get(key, RULED_OUT)
        line = f"{', '.join(key)}: {before.probability:.4f} {before.decision}"
        line += f" became {after.probability:.4f} {after.decision}"
        if abs(before.probability - after.probability) > tolerance:
            lines.append(line)
        elif before.decision == after.decision:
            continue
        elif task in EDGE_TASKS:
            if not is_borderline(key, pinned, tolerance):
                lines.append(line)
        elif before.probability > 0.5 + tolerance:  # No other answer can tie with one that has more than half.
            lines.append(line)
        else:
            possible_ties.append(line)
    if len(possible_ties) > TIED_ANSWERS:
        lines += possible_ties
    return lines


@pytest.mark.parametrize(("environment", "task", "model"), CASES)
def test_a_result_does_not_change_while_its_version_stays(environment, task, model, matching):
    corpus = matching if environment == "matching" else SMALL
    pinned = read_golden(environment, task)[model]
    actual = train_and_predict(corpus, task, model)
    assert actual.version == pinned.version, "If the new version is meant, run: python -m tests.predictors.test_golden"
    tolerance = BASELINE_TOLERANCE if model == "baseline" else TOLERANCE
    changes = differences(task, pinned.predictions, actual.predictions, tolerance)
    assert not changes, "\n".join(changes)


def test_every_shipped_predictor_that_needs_no_download_is_covered():
    in_crafting = {model for environment, _, model in CASES if environment == "crafting"}
    in_matching = {model for environment, _, model in CASES if environment == "matching"}
    assert in_crafting == {*MODELS, *control_names("crafting")} - {"prompted"}
    assert in_matching == {"listener", "grounded", *control_names("matching")}


def one_view(*predictions):
    return {("game", "1", str(place), ""): Prediction(*prediction) for place, prediction in enumerate(predictions)}


@pytest.mark.parametrize(
    ("task", "pinned", "actual", "count"),
    [
        pytest.param("omk", [(0.9, "yes")], [(0.901, "yes"), (0, "no")], 0, id="rounding and an unjudged edge"),
        pytest.param("omk", [(0.5001, "yes")], [(0.4999, "no")], 0, id="at the threshold"),
        pytest.param("omk", [(0.3, "yes"), (0.3, "no")], [(0.3, "no"), (0.3, "yes")], 0, id="tied edges"),
        pytest.param("omk", [(0.2, "no"), (0.3, "no")], [(0.3, "no"), (0.2, "no")], 2, id="swapped probabilities"),
        pytest.param("omk", [(0.3, "yes"), (0.2, "no")], [(0.3, "no"), (0.2, "yes")], 2, id="swapped decisions"),
        pytest.param("omk", [(0.2, "no")], [], 1, id="a lost edge"),
        pytest.param("status", [(0.4, "YES")], [(0.4, "NO")], 0, id="a tied answer"),
        pytest.param("status", [(0.6, "YES")], [(0.6, "NO")], 1, id="a clear answer"),
        pytest.param("status", [(0.4, "YES")] * 3, [(0.4, "NO")] * 3, 3, id="too many answers to be ties"),
    ],
)
def test_the_comparison_excuses_only_rounding_and_ties(task, pinned, actual, count):
    assert len(differences(task, one_view(*pinned), one_view(*actual))) == count


def rewrite_golden_files(scratch):
    os.environ["CPA_HOME"] = str(scratch / "home")
    # The same games as the `matching` fixture's.
    matching = write_lines(scratch / "games" / "optimization.jsonl", map(invented_line, range(1, 16)))
    FOLDER.mkdir(exist_ok=True)
    for (environment, task), models in PREDICTORS.items():
        corpus = matching if environment == "matching" else SMALL
        pinned = read_golden(environment, task) if golden_file(environment, task).exists() else {}
        runs = {}
        for model in models:
            runs[model] = train_and_predict(corpus, task, model)
            if model in pinned and pinned[model].version == runs[model].version:
                runs[model] = pinned[model]
            else:
                print(f"Pinned {model} on {environment} {task} as version {runs[model].version}.")
        write_golden(environment, task, runs)


if __name__ == "__main__":
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # As in the tests.
    with tempfile.TemporaryDirectory() as scratch_folder:
        rewrite_golden_files(Path(scratch_folder))
