"""What import-linter's contracts cannot say about the layout."""

import re

import grimp
import networkx as nx
import pytest

from tests.support import ROOT


def test_no_modules_import_each_other_in_a_circle():
    """Imports within functions and under TYPE_CHECKING count too."""
    modules = grimp.build_graph("cpa", cache_dir=None)
    imports = nx.DiGraph({module: modules.find_modules_directly_imported_by(module) for module in modules.modules})
    assert len(imports.edges) > 500
    assert [group for group in nx.strongly_connected_components(imports) if len(group) > 1] == []


@pytest.mark.parametrize("package", ["core", "files", "runs", "importing", "analysis", "report", "ui", "../pages"])
def test_no_code_outside_an_environment_names_one(package):
    """Only `legacy` may: every run of an older format was a crafting run."""
    files = [file for file in (ROOT / "cpa" / package).rglob("*.py") if "legacy" not in file.parts]
    # ":material/" begins the name of an icon.
    words = re.compile(r"\b(crafting|dialop|materials?(?!/)|recipes?|ingredients?|reviewers?)\b", re.IGNORECASE)
    assert files and [file.name for file in files if words.search(file.read_text(encoding="utf-8"))] == []
