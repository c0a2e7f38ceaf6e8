"""What a predictor may read of the run that it belongs to. `RunSpec` is such a spec."""

from typing import Any, Protocol

from cpa.core.tasks import Task
from cpa.predictors.interface.declaration import Declaration


class Spec(Protocol):
    @property
    def task(self) -> Task: ...

    @property
    def environment(self) -> str: ...

    @property
    def predictor(self) -> Declaration: ...

    @property
    def version(self) -> int | str: ...

    @property
    def size(self) -> str: ...

    @property
    def modalities(self) -> str: ...

    @property
    def tom_tasks(self) -> tuple[Task, ...]: ...

    @property
    def is_oracle(self) -> bool:
        """Whether its ToM input is labels, true or shuffled, and not learned features."""

    @property
    def seed(self) -> int: ...

    @property
    def epochs(self) -> int | None: ...

    @property
    def text_encoder(self) -> str | None: ...

    @property
    def options(self) -> tuple[tuple[str, Any], ...]:
        """Those that are not at their default."""

    @property
    def resolved_options(self) -> dict[str, Any]: ...

    def reads(self, modality: str) -> bool: ...
