def jaccard(predicted: set[tuple[str, str]], missing: set[tuple[str, str]]) -> float:
    """The overlap of one view's predicted and missing edges."""
    either = predicted | missing
    return len(predicted & missing) / len(either) if either else 1.0
