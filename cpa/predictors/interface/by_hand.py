"""The spec of a predictor that is made in a notebook, with no run behind it."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

from cpa.core.errors import CpaError
from cpa.core.tasks import Task
from cpa.environments.registry import environment_named, environments
from cpa.predictors.encoders import pinned
from cpa.predictors.interface.declaration import MODALITIES
from cpa.predictors.interface.declaring import declare
from cpa.predictors.interface.sizes import SIZES
from cpa.predictors.interface.spec import Spec, checked_options
from cpa.predictors.interface.spelling import one_of, several_of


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
    environment = one_of("environment", suited, environment or suited[0])
    chosen_task = Task(one_of("task", list(map(str, environment_named(environment).tasks)), task))
    if modalities is None:
        modalities = declared.usual_modalities(environment_named(environment))
    else:
        modalities = several_of("modality", MODALITIES, "+", modalities)
    if not isinstance(seed, Integral):
        raise CpaError(f"{seed!r} is not a valid seed. Give a whole number.")
    spec = Spec(
        chosen_task,
        declared,
        size=one_of("size", SIZES, size),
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
