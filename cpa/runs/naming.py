"""What a run is called: a label for programs, and words for people."""

from cpa.core.environment import Environment
from cpa.core.errors import counted
from cpa.core.names import Name, with_details
from cpa.environments.registry import environment_named
from cpa.predictors.interface.declaration import ANY_MODALITY, Declaration
from cpa.predictors.interface.options import Option
from cpa.predictors.interface.sizes import SIZES
from cpa.predictors.interface.spec import NO_TOM
from cpa.predictors.shipped import title_of
from cpa.runs.spec import CROSS_FIT_PARTS, RunSpec
from cpa.runs.vintage import Vintage

TOM_INPUT_NAMES = {
    "features": "learned ToM features",
    "guesses": "cross-fitted ToM guesses",
    "joint": "joint ToM training",
    "labels": "true ToM answers",
    "shuffled-labels": "shuffled ToM answers",
}
_TOM_INPUT_LABELS = {"labels": "labels (oracle)", "shuffled-labels": "shuffled labels"}


def inputs_in_words(modalities: str, environment: Environment) -> str:
    """As in "chat text + video"."""
    if modalities == ANY_MODALITY:
        return "all inputs"
    if not modalities:
        return "no chat"
    return " + ".join(environment.modalities.get(letter, letter) for letter in modalities.split("+"))


def version_in_words(predictor: Declaration, vintage: Vintage) -> list[str]:
    """What tells it from other versions of its model, if there can be any."""
    code = [f"code version {predictor.id.rpartition('@')[2]}"] if predictor.kind == "custom" else []
    return [*code, *vintage.words]


def _given_options(spec: RunSpec) -> list[tuple[Option, object]]:
    given = dict(spec.options)
    return [(option, given[option.name]) for option in spec.predictor.options if option.name in given]


def _training(spec: RunSpec) -> list[str]:
    size = SIZES[spec.size]
    words = []
    if spec.epochs and spec.epochs != size.epochs:
        words.append(counted(spec.epochs, "epoch"))
    usual_encoder = size.text_encoder if spec.predictor.text_encoder == "needed" else None
    if spec.text_encoder and spec.text_encoder != usual_encoder:
        words.append(spec.text_encoder)
    if spec.train_games:
        words.append(counted(spec.train_games, "training game"))
    if spec.left_out:
        words.append(f"without part {spec.left_out} of {CROSS_FIT_PARTS} of the training games")
    if spec.trained_on_nothing:
        words.append("not trained")
    if elsewhere := spec.train_corpus or spec.trained_on:
        words.append(f"trained on {elsewhere.name}")
    return words


def _label_parts(spec: RunSpec) -> list[str]:
    parts = [spec.predictor.id]
    if spec.predictor.kind == "imported":
        parts.append("imported")
    parts += spec.vintage.words
    if spec.size != "compact":
        parts.append(f"{spec.size} size")
    if spec.modalities not in (ANY_MODALITY, ""):
        parts.append(spec.modalities)
    if spec.modalities == ANY_MODALITY and spec.may_read_moves:
        parts.append(f"reads {environment_named(spec.environment).modalities['M']}")
    if spec.tom != NO_TOM:
        parts.append(f"{'+'.join(spec.tom_tasks)} {_TOM_INPUT_LABELS.get(spec.tom_input, spec.tom_input)}")
    return parts + [option.words(value) for option, value in _given_options(spec)]


def _details(spec: RunSpec) -> list[str]:
    inputs = inputs_in_words(spec.modalities, environment_named(spec.environment))
    details = ["imported" if spec.predictor.kind == "imported" else inputs]
    if spec.tom != NO_TOM:
        details.append(f"{TOM_INPUT_NAMES[spec.tom_input]}: {' + '.join(task.label for task in spec.tom_tasks)}")
    if spec.size != "compact":
        details.append("the paper's size")
    details += [option.in_words(value) for option, value in _given_options(spec)]
    return details + version_in_words(spec.predictor, spec.vintage)


def name_of(spec: RunSpec, *further: str) -> Name:
    """Its model, what that reads, and all that is not its default. It is the same for all seeds and folds."""
    ending = [*_training(spec), *further]
    words = with_details(title_of(spec.predictor), [*_details(spec), *ending])
    return Name(" · ".join([*_label_parts(spec), *ending]), words)


def run_name(spec: RunSpec) -> Name:
    """With its seed and fold."""
    seed = [f"seed {spec.seed}"] if spec.is_seeded else []
    fold = [f"fold {spec.fold}"] if spec.fold else []
    return name_of(spec, *seed, *fold)
