"""What a predictor may do besides predicting. It has a part if its class has the methods."""

from collections.abc import Callable, Mapping, Sequence, Set
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast, runtime_checkable

from cpa.core.errors import CpaError
from cpa.core.tasks import Edge, Task
from cpa.core.view import View
from cpa.predictors.interface.examples import Inputs
from cpa.predictors.interface.explanation import Explanation

if TYPE_CHECKING:
    from numpy.typing import NDArray

Part = TypeVar("Part")


@runtime_checkable
class ChoosesPlans(Protocol):
    def choose_plan(self, view: View) -> Set[Edge] | None:
        """The whole plan that it would propose. An OMK run is scored on it where plans have a quality."""


@runtime_checkable
class Explains(Protocol):
    def explain(self, inputs: Inputs) -> Explanation | None:
        """What Predictions shows beside the edges."""


@runtime_checkable
class GivesState(Protocol):
    def state(self) -> Mapping[str, Any] | None:
        """What `fit` learnt, as named arrays. With None, it is fitted again whenever it must predict anew."""


@runtime_checkable
class LoadsState(Protocol):
    def load_state(self, state: Mapping[str, Any]) -> None: ...


@runtime_checkable
class GivesFeatures(Protocol):
    def tom_features(self, views: Sequence[View]) -> Sequence["NDArray[Any]"]:
        """For each view, what this ToM model hands to the CPA models of its class."""


@runtime_checkable
class Probeable(Protocol):
    def probe(self, views: Sequence[View], task: Task) -> "NDArray[Any]":
        """A row of hidden state for each question of these views, for a probe on `task`."""


@runtime_checkable
class OnDevice(Protocol):
    def use_device(self, device: str) -> None:
        """For a predictor that is `on_device`: moves it there."""


@runtime_checkable
class Forecasts(Protocol):
    def forecast(self, batch: Sequence[Inputs]) -> tuple[int, int]:
        """For a `costly` predictor: the calls that these inputs still need, and their tokens."""


@runtime_checkable
class Transcribes(Protocol):
    def transcript(self, inputs: Inputs) -> dict[str, Any] | None:
        """For a `costly` predictor: what it asked and was told, as JSON, to be stored with the run."""


def needed_part(predictor: object, kind: Callable[..., Part], why: str) -> Part:
    """The predictor, which must have this part. `why` follows its name."""
    if not isinstance(predictor, cast(type, kind)):
        (method,) = (name for name in vars(kind) if not name.startswith("_"))
        raise CpaError(f"{type(predictor).__name__} {why}, so it needs a method {method}.")
    return cast(Part, predictor)


def state_of(predictor: Any) -> Mapping[str, Any] | None:
    # Its class decides, since a model may keep a value under this name.
    return predictor.state() if issubclass(type(predictor), GivesState) else None


def load_state(predictor: object, state: Mapping[str, Any]) -> None:
    needed_part(predictor, LoadsState, "has state()").load_state(state)


def tom_features_of(predictor: object, views: Sequence[View]) -> Sequence["NDArray[Any]"]:
    return needed_part(predictor, GivesFeatures, 'takes "features"').tom_features(views)


def probe_states_of(predictor: object, views: Sequence[View], task: Task) -> "NDArray[Any]":
    return needed_part(predictor, Probeable, "declares probing").probe(views, task)
