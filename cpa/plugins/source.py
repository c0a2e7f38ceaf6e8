"""The files that a user's model consists of."""

import ast
import importlib
import importlib.util
import re
import site
import sysconfig
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from cpa.core.errors import CpaError
from cpa.core.hashing import digest
from cpa.files.workspace import file_digest, user_path

PACKAGE = Path(__file__).parents[1]
_LIBRARY_FOLDERS = {sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")}
LIBRARIES = tuple(map(Path, {*_LIBRARY_FOLDERS, *site.getsitepackages(), site.getusersitepackages()}))
_VARIABLE = re.compile(r"[A-Z][A-Z0-9_]+")
# These change no result, and no trace of a secret may reach a bundle.
_IDLE_VARIABLE = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|VISIBLE_DEVICES|JOB_?ID|HOSTNAME")


def is_library(path: str | Path) -> bool:
    """Whether it belongs to Python, to an installed package or to us."""
    return any(Path(path).is_relative_to(folder) for folder in (PACKAGE, *LIBRARIES))


def root_of(path: Path) -> Path:
    """The folder from which the file's package, or the file itself, is imported."""
    return next(folder for folder in path.parents if not (folder / "__init__.py").exists())


def _syntax_tree(file: Path) -> ast.Module:
    try:
        return ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):  # Loading it reports these.
        return ast.parse("")


def source_files(path: Path) -> list[Path]:
    """The file, and those of its folder or package that it imports, however indirectly."""
    root = root_of(path)
    files: list[Path] = []
    waiting = [path]
    while waiting:
        file = waiting.pop()
        if file in files or not file.is_file() or file.is_relative_to(PACKAGE):
            continue
        files.append(file)
        for node in ast.walk(_syntax_tree(file)):
            if isinstance(node, ast.Import | ast.ImportFrom):
                waiting += _imported(node, file, root)
    return files


def _imported(node: ast.Import | ast.ImportFrom, file: Path, root: Path) -> Iterator[Path]:
    """The files that this statement could mean."""
    level = getattr(node, "level", 0)
    module = getattr(node, "module", None) or ""
    bases = file.parents[level - 1 : level] if level else (root, file.parent)
    for base in bases:
        for name in (module, *(f"{module}.{alias.name}" for alias in node.names)):
            parts = list(filter(None, name.split(".")))
            if not parts:
                continue
            is_other_library = not level and is_library(base) and not file.is_relative_to(base / parts[0])
            if not is_other_library:
                yield base.joinpath(*parts).with_suffix(".py")
                yield base.joinpath(*parts, "__init__.py")


def source_digest(path: Path) -> str:
    return digest([file_digest(file) for file in source_files(path)])


def _is_script_block(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and ast.unparse(statement.test) == "__name__ == '__main__'"


def _defined_name(statement: ast.stmt) -> str | None:
    """Of a plain function or constant. Those do nothing unless they are used."""
    match statement:
        case ast.FunctionDef(name=name, decorator_list=[]) | ast.Assign(targets=[ast.Name(id=name)]):
            return name
    return None


def _names_used(statements: list[ast.stmt]) -> set[str]:
    nodes = [node for statement in statements for node in ast.walk(statement)]
    names = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    names |= {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    return names | {node.name for node in nodes if isinstance(node, ast.alias)}


def _statements_of_the_model(path: Path) -> list[ast.stmt]:
    """Without what serves only to run a file as a script, such as the name of its output."""
    modules = map(_syntax_tree, source_files(path))
    statements = [statement for module in modules for statement in module.body if not _is_script_block(statement)]
    while True:
        used = {None, *_names_used(statements)}  # None stands for a statement that defines no plain name.
        kept = [statement for statement in statements if _defined_name(statement) in used]
        if len(kept) == len(statements):
            return kept
        statements = kept


def quoted_texts(path: Path) -> set[str]:
    """Every string in the model's source. Some may name files."""
    nodes = (node for statement in _statements_of_the_model(path) for node in ast.walk(statement))
    return {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}


def variable_names(texts: Iterable[str]) -> list[str]:
    """The texts that could name an environment variable which matters."""
    return [text for text in texts if _VARIABLE.fullmatch(text) and not _IDLE_VARIABLE.search(text)]


def reads_environment(path: Path) -> bool:
    return any(re.search(rb"\b(environ|getenv)\b", file.read_bytes()) for file in source_files(path))


def uses_attribute(path: Path, names: Collection[str]) -> bool:
    nodes = (node for file in source_files(path) for node in ast.walk(_syntax_tree(file)))
    return any(isinstance(node, ast.Attribute) and node.attr in names for node in nodes)


def full_source(place: str, name: str, base: Path) -> str:
    """With a file's whole path. A module's name stands for a file of that name in `base`, if there is one."""
    if not place.endswith(".py") and (base / f"{place}.py").is_file():
        place += ".py"
    if place.endswith(".py"):
        place = str(user_path(place, base))
    return f"{place}:{name}"


def file_of(source: str) -> Path:
    """The file that "file.py:Class" or "module:Class" names. For a module, this imports its parent packages."""
    place = source.rpartition(":")[0]
    if place.endswith(".py"):
        return Path(place)
    importlib.invalidate_caches()
    with suppress(ModuleNotFoundError, ValueError):
        module = importlib.util.find_spec(place)
        if module and module.origin:
            return Path(module.origin)
    raise CpaError(f"{place!r} cannot be imported. Install it in this Python, or name its file, as in model.py:Class.")
