"""Theory of Mind and collaborative plan acquisition in MindCraft.

The names in `__all__` are the public API, with those that `cpa.predictors` and `cpa.environments` export. All other
submodules are internal. docs/reference.md lists the names.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cpa.core.exports import public_name as _public_name
from cpa.files.workspace import pin_home as _pin_home

if TYPE_CHECKING:
    from cpa.agents.interface import Agent
    from cpa.api import (
        check_agent,
        check_predictor,
        compare,
        erase,
        import_predictions,
        load,
        make_env,
        new_game,
        pack,
        play,
        predict,
        probe,
        result_figures,
        result_tables,
        score_table,
        scores,
        states,
        study,
        train,
        unpack,
    )
    from cpa.core.corpus import Corpus
    from cpa.core.environment import Environment
    from cpa.core.errors import CpaError
    from cpa.core.events import Message
    from cpa.core.game import Game
    from cpa.core.reader import Reader
    from cpa.core.turns import Observation
    from cpa.core.view import Part, View, candidates
    from cpa.environments.sources import load_corpus
    from cpa.predictors.interface.options import Options
    from cpa.predictors.interface.predictor import Predictor
    from cpa.predictors.neural.predictor import TorchPredictor
    from cpa.predictors.sites import site

__all__ = [
    "Agent",
    "Corpus",
    "CpaError",
    "Environment",
    "Game",
    "Message",
    "Observation",
    "Options",
    "Part",
    "Predictor",
    "Reader",
    "TorchPredictor",
    "View",
    "candidates",
    "check_agent",
    "check_predictor",
    "compare",
    "erase",
    "import_predictions",
    "load",
    "load_corpus",
    "make_env",
    "new_game",
    "pack",
    "play",
    "predict",
    "probe",
    "result_figures",
    "result_tables",
    "score_table",
    "scores",
    "site",
    "states",
    "study",
    "train",
    "unpack",
]
_MODULES = {
    "Agent": "agents.interface",
    "CpaError": "core.errors",
    "Corpus": "core.corpus",
    "Environment": "core.environment",
    "Game": "core.game",
    "Message": "core.events",
    "Part": "core.view",
    "Reader": "core.reader",
    "Observation": "core.turns",
    "Options": "predictors.interface.options",
    "Predictor": "predictors.interface.predictor",
    "TorchPredictor": "predictors.neural.predictor",
    "View": "core.view",
    "candidates": "core.view",
    "load_corpus": "environments.sources",
    "site": "predictors.sites",
}

_pin_home()  # Now, for a notebook that changes its folder before it first uses the workspace.


def __getattr__(name: str) -> Any:
    if name in ("predictors", "environments"):
        return import_module(f"cpa.{name}")
    return _public_name(__name__, dict.fromkeys(__all__, "api") | _MODULES, name)
