"""What users' programs rely on. Add to these tables, but never change or remove a line."""

import inspect

import pytest
import typer

import cpa
from cpa.cli import app

COMMANDS = {
    "app": "",
    "games": "--corpus --json",
    "show": "game --corpus --json",
    "simulate": "out --games --seed --reveal --json",
    "download": "--json",
    "train": "--task --corpus --model --size --modalities --tom --tom-input --sampling --loss --seed --epochs "
    "--text-encoder --fold --leaked-args --device --json",
    "predict": "run --corpus --game --task --device --json",
    "runs": "--json",
    "study": "name --corpus --size --modalities --epochs --text-encoder --folds --dry-run --workers --ray --device "
    "--json",
    "report": "out --corpus --json",
    "bench": "--quick --device --json",
    "compare": "a b --task --corpus --margin --out --json",
    "note": "run --name --text --json",
    "pack": "out --corpus --with-games --json",
    "unpack": "file --json",
    "doctor": "--json",
    "import": "file --task --name --corpus --seed --fold --json",
    "export": "out --corpus --json",
    "play": "a b --corpus --out --seed --split --games --set --force --workers --ray --device --json",
    "teams": "a b --corpus --metric --seed --out --json",
    "host": "--corpus --partner --study --consent --instructions --code --games --wait --patience --set --address "
    "--port",
    "people": "study --out --partner --unfinished --json",
    "withdraw": "name --json",
    "probe": "run --concept --site --corpus --task --force --reuse --workers --ray --device --json",
    "erase": "run --concept --site --corpus --task --force --reuse --workers --ray --device --json",
}
LATER_FLAGS = {
    "train": "--set --dry-run --force --train-games --train-corpus --reuse",
    "predict": "--split --dry-run",
    "study": "--model --set --force --reuse",
    "play": "--reuse",
    "pack": "--dry-run",
    "download": "name",
    "compare": "--metric",
    "import": "--trained-on",
    "simulate": "--materials",
    "report": "--model",
}
SETUP = ["size", "folds", "epochs", "text_encoder"]
FUNCTIONS = {  # The arguments that go by place, and those that go by name.
    "load_corpus": (["source"], []),
    "train": (["corpus"], ["task", "device"]),
    "predict": (["run", "corpus"], ["game", "task", "device"]),
    "study": (["name", "corpus"], ["device", "workers", "force", "reuse"]),
    "scores": (["corpus"], []),
    "result_tables": (["corpus"], SETUP),
    "result_figures": (["corpus"], SETUP),
    "score_table": (["corpus"], []),
    "import_predictions": (["predictions", "corpus"], ["task", "name", "seed", "fold"]),
    "check_predictor": (["model"], ["options"]),
    "compare": (["a", "b", "corpus"], ["task", "margin"]),
    "pack": (["out", "corpus"], ["with_games"]),
    "unpack": (["file"], []),
    "load": (["run"], ["device"]),
    "candidates": (["view", "task"], []),
    "play": (["a", "b", "corpus"], ["seed", "split", "games", "options", "out", "force", "device"]),
    "new_game": (["corpus", "game"], ["seed"]),
    "make_env": (["corpus"], ["split"]),
    "check_agent": (["agent"], ["options", "corpus"]),
    "probe": (["run", "corpus"], ["concept", "sites", "task", "device", "force", "reuse"]),
    "erase": (["run", "corpus"], ["concept", "sites", "task", "device", "force", "reuse"]),
    "states": (["run", "corpus"], ["game", "split", "sites", "moment", "device"]),
    "site": (["name", "states", "edges"], []),
}
LATER_ARGUMENTS = {
    "predict": ["split"],
    "check_predictor": ["corpus"],
    "train": ["force", "reuse"],
    "play": ["reuse"],
    "compare": ["metric"],
    "import_predictions": ["trained_on"],
}
PREDICTORS = (
    "Baseline BeliefRow EdgeMention Evidence Explanation Footprint Graph Grounded Inputs Listener Prompted Traits "
    "mentions_in option text_vectors"
)
ENVIRONMENTS = (
    "Answer Box Browsing Download EdgeLabel Features Grounding LayeredGraph Matrix MatrixCell Measure Mention Move "
    "Play Prompts Question Rule Slicing Utterance Vocabulary Wording balanced_split find_names"
)
CLASSES = ("CpaError", "Options", "Predictor", "TorchPredictor", "View")
LATER_CLASSES = ("Agent", "Observation", "Corpus", "Environment", "Game", "Message", "Part", "Reader")


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_keeps_its_arguments_and_flags(name):
    parameters = typer.main.get_command(app).commands[name].params
    assert {spelling for parameter in parameters for spelling in parameter.opts} == {
        *COMMANDS[name].split(),
        *LATER_FLAGS.get(name, "").split(),
    }


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_keeps_its_arguments(name):
    parameters = inspect.signature(getattr(cpa, name)).parameters.values()
    by_place = [parameter.name for parameter in parameters if parameter.kind is parameter.POSITIONAL_OR_KEYWORD]
    by_name = [parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY]
    assert (by_place, by_name) == (FUNCTIONS[name][0], FUNCTIONS[name][1] + LATER_ARGUMENTS.get(name, []))


def test_nothing_is_public_by_accident():
    assert set(cpa.__all__) == {*CLASSES, *LATER_CLASSES, *FUNCTIONS}
    assert set(cpa.predictors.__all__) == set(PREDICTORS.split())
    assert {name for name in cpa.environments.__all__ if getattr(cpa.environments, name)} == set(ENVIRONMENTS.split())
    assert set(typer.main.get_command(app).commands) == set(COMMANDS)
