"""The spec of a predictor that is made in a notebook, with no run behind it."""

import re
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

from cpa.core.errors import CpaError, suggest
from cpa.core.tasks import Task
from cpa.environments.registry import environment_named, environments
from cpa.predictors.encoders import pinned
from cpa.predictors.interface.declaration import MODALITIES
from cpa.predictors.interface.declaring import declare
from cpa.predictors.interface.sizes import SIZES
from cpa.predictors.interface.spec import Spec, checked_options


def _one_of(name: str, value: object, valid: list[str]) -> str:
    spellings = {choice.lower(): choice for choice in valid}
    typed = str(value).strip().lower()
    if typed not in spellings:
        raise CpaError(f"{value!r} is not a valid {name}. {suggest(typed, valid)}")
    return spellings[typed]


def spec_by_hand(
    cls: type,
    task: object,
    options: Mapping[str, Any],
    seed: int,
    *,
    environment: str | None = None,
    modalities: str | Sequence[str] | None = None,
    size: str = "compact",
    epochs: int | None = None,
    text_encoder: str | None = None,
) -> Spec:
    declared = declare(cls, cls.__name__, kind="custom")
    suited = list(declared.environments or environments())
    environment = _one_of("environment", environment or suited[0], suited)
    chosen_task = Task(_one_of("task", task, list(map(str, environment_named(environment).tasks))))
    if modalities is None:
        modalities = declared.usual_modalities(environment_named(environment))
    else:
        given = modalities if isinstance(modalities, list | tuple) else re.split("[+,]", str(modalities))
        letters = {_one_of("modality", letter, list(MODALITIES)) for letter in given}
        modalities = "+".join(letter for letter in MODALITIES if letter in letters)
    if not isinstance(seed, Integral):
        raise CpaError(f"{seed!r} is not a valid seed. Give a whole number.")
    spec = Spec(
        chosen_task,
        declared,
        size=_one_of("size", size, list(SIZES)),
        modalities=modalities,
        seed=int(seed),
        epochs=epochs,
        text_encoder=text_encoder and pinned(text_encoder),
        options=checked_options(declared, chosen_task, options),
        environment=environment,
    )
    if reason := spec.why_inapplicable():
        raise CpaError(reason)
    return spec
