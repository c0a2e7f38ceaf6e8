"""What import-linter's contracts cannot say about the layout."""

import grimp
import networkx as nx


def test_no_modules_import_each_other_in_a_circle():
    """Imports within functions and under TYPE_CHECKING count too."""
    modules = grimp.build_graph("cpa", cache_dir=None)
    imports = nx.DiGraph({module: modules.find_modules_directly_imported_by(module) for module in modules.modules})
    assert len(imports.edges) > 500
    assert [group for group in nx.strongly_connected_components(imports) if len(group) > 1] == []
