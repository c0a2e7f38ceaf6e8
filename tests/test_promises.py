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
}
SETUP = ["size", "folds", "epochs", "text_encoder"]
FUNCTIONS = {  # The arguments that go by place, and those that go by name.
    "load_corpus": (["source"], []),
    "train": (["corpus"], ["task", "device"]),
    "predict": (["run", "corpus"], ["game", "task", "device"]),
    "scores": (["corpus"], []),
    "result_tables": (["corpus"], SETUP),
    "result_figures": (["corpus"], SETUP),
}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_keeps_its_arguments_and_flags(name):
    parameters = typer.main.get_command(app).commands[name].params
    assert {spelling for parameter in parameters for spelling in parameter.opts} == set(COMMANDS[name].split())


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_keeps_its_arguments(name):
    parameters = inspect.signature(getattr(cpa, name)).parameters.values()
    by_place = [parameter.name for parameter in parameters if parameter.kind is parameter.POSITIONAL_OR_KEYWORD]
    by_name = [parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY]
    assert (by_place, by_name) == FUNCTIONS[name]


def test_nothing_is_public_by_accident():
    assert set(cpa.__all__) == {"CpaError", *FUNCTIONS}
    assert set(typer.main.get_command(app).commands) == set(COMMANDS)
