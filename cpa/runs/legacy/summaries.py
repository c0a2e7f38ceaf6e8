"""Brings a finished job's summary of an older format up to today's."""

from typing import Any

from cpa.core.metrics import settled


def migrated_summary(summary: dict[str, Any], *, is_inference: bool) -> dict[str, Any]:
    """Before format 3, scores kept their float error, and an inference's counted the games that its run had seen."""
    scores = {name: score for name, score in summary.items() if name.endswith("_f1") and score is not None}
    if is_inference and "seen_games" not in summary:
        return summary | dict.fromkeys(scores)  # Tables compute them anew, from its predictions.
    return summary | {name: settled(score) for name, score in scores.items()}
