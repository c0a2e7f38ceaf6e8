"""The files and environment variables that a model's code or options name.

Watching would miss these: a compiled library opens a file without Python's knowing, and asking whether a file exists
opens nothing.
"""

import os
import re
from pathlib import Path

from cpa.plugins.source import quoted_texts, reads_environment, variable_names
from cpa.predictors import registry
from cpa.predictors.custom.class_digest import reach_of
from cpa.predictors.interface.declaration import Declaration
from cpa.runs.spec import RunSpec

_PATH = re.compile(r"[^\n\0*]{1,255}")
_FILE_NAME = re.compile(r"[\w./-]*\w\.[A-Za-z]\w*")


def model_file(declared: Declaration) -> Path | None:
    record = registry.record_of(declared)
    return Path(record.file) if record else None


def _texts(spec: RunSpec) -> list[str]:
    texts = {value for value in spec.resolved_options.values() if isinstance(value, str)}
    if file := model_file(spec.predictor):
        texts |= quoted_texts(file)
    if cls := registry.passed_class(spec.predictor):
        texts |= reach_of(cls).texts
    return sorted(filter(_PATH.fullmatch, texts))


def named_files(spec: RunSpec) -> list[str]:
    """Where each named file is. For one that is nowhere yet, all the places where it could appear."""
    texts = _texts(spec)
    file = model_file(spec.predictor)
    roots = [Path(), file.parent] if file else [Path()]
    # The functions of os.path, unlike Path's methods, take any text.
    folders = [*roots, *(root / text for root in roots for text in texts if os.path.isdir(root / text))]  # noqa: PTH112
    paths: list[Path] = []
    for text in texts:
        places = [folder / text for folder in folders]
        present = list(filter(os.path.isfile, places))
        paths += places if not present and _FILE_NAME.fullmatch(text) else present
    # In the model's folder a file has two names. The later one also holds from any other working folder.
    return list(map(str, {path.absolute(): path for path in paths}.values()))


def named_variables(spec: RunSpec) -> list[str]:
    """For a class that was passed in Python, its digest covers them."""
    file = model_file(spec.predictor)
    if file is None or not reads_environment(file):
        return []
    return variable_names(_texts(spec))
