"""Reads a name such as "grounded,modalities=D", and says which conditions it fits."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from cpa.analysis.mistakes.differences import fields_of
from cpa.analysis.scores.conditions import Condition
from cpa.analysis.scores.sources import Source
from cpa.core.errors import CpaError
from cpa.predictors import registry
from cpa.predictors.interface.spec import plain_name
from cpa.runs.spec import FIELDS

_LISTS = ("modalities", "tom")  # The fields whose parts may come in any order.


@dataclass(frozen=True)
class ModelName:
    model: str
    fields: dict[str, str]  # By their plain names.

    @staticmethod
    def parse(text: str, models: Iterable[str] = ()) -> "ModelName":
        """An import's name may hold commas, so the longest of the known `models` that begins the text is its model."""
        known = [model for model in models if f"{text.lower()},".startswith(f"{model.lower()},")]
        model = max(known, key=len, default=text.partition(",")[0])
        settings = text[len(model) :].split(",")[1:]
        pairs = (setting.partition("=") for setting in settings)
        return ModelName(model.strip(), {plain_name(key): value.strip() for key, _, value in pairs})

    def fits(self, condition: Condition) -> bool:
        if not self._is_its_model(condition):
            return False
        actual = {plain_name(key): str(value).lower() for key, value in fields_of(condition).items()}
        return all(actual.get(key) == _spelt(condition, key, value).lower() for key, value in self.fields.items())

    def names_an_option_of(self, condition: Condition) -> bool:
        return any(plain_name(option.name) in self.fields for option in condition.spec.predictor.options)

    def _is_its_model(self, condition: Condition) -> bool:
        predictor = condition.spec.predictor
        if self.model.lower() in (predictor.name.lower(), predictor.id.lower()):
            return True
        place, _, class_name = self.model.rpartition(":")
        is_namesake = predictor.kind == "custom" and place != "" and class_name.lower() == predictor.name.lower()
        return is_namesake and all(_came_from(run, f"{place}:{predictor.name}") for run in condition.runs)


def _came_from(run: Source, model: str) -> bool:
    """Whether "file.py:Class" made this run, or has the same source."""
    source, declared = registry.as_last_named(model)
    return run.spec.predictor.source == source or run.spec.predictor == declared


def _spelt(condition: Condition, key: str, value: str) -> str:
    """The value as a stored run gives it, such as 50.0 for 50."""
    options = {plain_name(option.name): option for option in condition.spec.predictor.options}
    with suppress(CpaError):  # Then it fits nothing.
        if key in _LISTS:
            return str(FIELDS[key].parse(value))
        if key in options:
            return str(options[key].checked(value))
    return value
