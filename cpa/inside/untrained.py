"""The control that a probe on a trained network must beat: the same network before training."""

from typing import Any

from cpa.core.errors import CpaError


def undo_training(trained: Any, fresh: Any) -> None:
    """Gives `trained` the weights of `fresh`. It keeps all else that it has learnt, such as how to scale its inputs."""
    if trained.spec.predictor.is_prompted:
        trained.asking.is_untrained = True
        return
    if not hasattr(trained, "named_parameters"):
        raise CpaError(f"{trained.spec.predictor.name} has no weights to reset. Derive it from cpa.TorchPredictor.")
    first_weights = dict(fresh.named_parameters())
    for name, weights in trained.named_parameters():
        if name in first_weights and first_weights[name].shape == weights.shape:
            weights.data.copy_(first_weights[name].data)
