"""The source of a user's class: its file with the user's files that this imports, or its notebook cell."""

import ast
import hashlib
import inspect
import linecache
import sys
import sysconfig
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from cpa.core.hashing import digest

PACKAGE = Path(__file__).parents[1]
_LIBRARIES = {PACKAGE, *(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib"))}
# A cluster's modules or a .pth file can put another environment's packages on the path.
_PACKAGE_FOLDERS = {"site-packages", "dist-packages"}
_KEPT_AS = "_cpa_source"  # The attribute in which a class, or a module's spec, holds its source.

Reading = Callable[[Path], bytes]


@dataclass(frozen=True)
class Source:
    files: Mapping[str, bytes]  # By their paths from the folder that they are imported from.
    mark: str = ""  # Sets a class apart whose text does not say what it is.

    @cached_property
    def digest(self) -> str:
        checksums = [hashlib.sha256(text).hexdigest() for text in self.files.values()]
        return digest([*checksums, self.mark] if self.mark else checksums)


def is_library(path: str | Path) -> bool:
    """Whether it belongs to Python, to an installed package or to us."""
    place = Path(path)
    return not _PACKAGE_FOLDERS.isdisjoint(place.parts) or any(map(place.is_relative_to, _LIBRARIES))


def is_packaged(cls: type) -> bool:
    """Whether the class comes with this package."""
    return cls.__module__.partition(".")[0] == PACKAGE.name


def user_folders() -> tuple[str, ...]:
    """The folders, other than the libraries', that Python now imports from."""
    folders = (Path(entry).absolute() for entry in sys.path)
    return tuple(str(folder) for folder in folders if not is_library(folder))


def root_of(path: Path) -> Path:
    """The folder from which the file's package, or the file itself, is imported."""
    return next(folder for folder in path.parents if not (folder / "__init__.py").exists())


def file_of(cls: type) -> Path | None:
    """None for a class of a notebook."""
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    return Path(file).resolve() if file and Path(file).suffix == ".py" and Path(file).is_file() else None


@lru_cache(maxsize=1024)
def _statements(text: bytes) -> list[ast.Import | ast.ImportFrom | ast.ClassDef]:
    try:
        nodes = ast.walk(ast.parse(text))
    except (SyntaxError, ValueError):  # Loading it reports these.
        return []
    return [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom | ast.ClassDef)]


def _imported(node: ast.Import | ast.ImportFrom, file: Path, root: Path, folders: Sequence[str]) -> Iterator[Path]:
    """The files that this statement could mean."""
    level = getattr(node, "level", 0)
    module = getattr(node, "module", None) or ""
    names = [list(filter(None, name.split("."))) for name in (module, *(f"{module}.{a.name}" for a in node.names))]

    def files_under(base: Path) -> Iterator[Path]:
        for parts in filter(None, names):
            is_other_library = is_library(base) and not file.is_relative_to(base / parts[0])
            if level or not (is_other_library or parts[0] in sys.stdlib_module_names):
                yield base.joinpath(*parts).with_suffix(".py")
                yield base.joinpath(*parts, "__init__.py")

    searched = [file.parents[level - 1 : level]] if level else [(root, file.parent), *([Path(f)] for f in folders)]
    for bases in searched:
        if found := [path for base in bases for path in files_under(base) if path.is_file()]:
            yield from found
            return


def _as_imported(file: Path) -> bytes:
    """Python runs an edited module only when it is reloaded. That gives it a new spec."""
    for module in list(sys.modules.values()):
        spec = getattr(module, "__dict__", {}).get("__spec__")
        origin = getattr(spec, "origin", None) or ""
        if origin.endswith(file.name) and Path(origin).resolve() == file.resolve():
            return bytes(vars(spec).setdefault(_KEPT_AS, file.read_bytes()))
    return file.read_bytes()


def source_files(path: Path, folders: Sequence[str], read: Reading = Path.read_bytes) -> dict[Path, bytes]:
    """The file, and the user's files that it imports, however indirectly: from beside it, or else from `folders`."""
    root = root_of(path)
    files: dict[Path, bytes] = {}
    waiting = [path]
    while waiting:
        file = waiting.pop()
        if file in files or not file.is_file() or file.is_relative_to(PACKAGE):
            continue
        files[file] = read(file)
        for node in _statements(files[file]):
            if not isinstance(node, ast.ClassDef):
                waiting += _imported(node, file, root, folders)
    return files


def file_source(path: Path, folders: Sequence[str], read: Reading = Path.read_bytes) -> Source:
    bases = [root_of(path), *sorted(map(Path, folders), reverse=True)]  # An inner folder comes before its outer one.

    def name(file: Path) -> str:
        base = next((base for base in bases if file.is_relative_to(base)), file.parent)
        return file.relative_to(base).as_posix()

    return Source({name(file): text for file, text in source_files(path, folders, read).items()})


def _cell(cls: type) -> dict[str, bytes]:
    """A notebook's cell as far as the end of the class, since what follows only uses it. Empty if none is kept."""
    for method in filter(inspect.isfunction, vars(cls).values()):
        lines = linecache.getlines(method.__code__.co_filename)
        for node in _statements("".join(lines).encode()):
            is_the_class = isinstance(node, ast.ClassDef) and node.name == cls.__name__
            if is_the_class and node.lineno <= method.__code__.co_firstlineno <= (node.end_lineno or 0):
                return {f"{cls.__name__}.py": "".join(lines[: node.end_lineno]).encode()}
    return {}


def source_of(cls: type) -> Source:
    """As it was when first asked for. The base classes ask as a class is defined, so a later edit does not count."""
    if _KEPT_AS not in vars(cls):
        file = file_of(cls)
        files = dict(file_source(file, user_folders(), _as_imported).files if file else _cell(cls))
        is_made_by_a_function = "<locals>" in cls.__qualname__
        mark = uuid.uuid4().hex if is_made_by_a_function or not files else ""
        for base in (base for base in cls.__bases__ if _KEPT_AS in vars(base) or base.__module__ == "__main__"):
            inherited = source_of(base)
            files |= {name: text for name, text in inherited.files.items() if name not in files}
            mark += inherited.mark
        setattr(cls, _KEPT_AS, Source(files, mark))
    source: Source = getattr(cls, _KEPT_AS)
    return source
