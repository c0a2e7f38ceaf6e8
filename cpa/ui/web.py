"""Serves the modules of cpa/web as they are, and mounts them as Streamlit components."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import plotly
import streamlit as st
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from cpa.core.hashing import digest
from cpa.files.workspace import WEB, file_stamp

_PLOTLY = Path(plotly.__file__).parent / "package_data" / "plotly.min.js"


@cache
def _scripts() -> dict[str, Path]:
    """All that is served, by its name in an address."""
    ours = {path.relative_to(WEB).as_posix(): path for path in sorted(WEB.rglob("*.js"))}
    return ours | {_PLOTLY.name: _PLOTLY}


@cache
def _folder() -> str:
    """Its name changes with the files, so a browser may keep them for good."""
    return f"cpa-web/{digest([file_stamp(path) for path in _scripts().values()])}"


def _script(request: Request) -> Response:
    path = _scripts().get(request.path_params["name"])
    if path is None:
        return Response(status_code=404)
    return FileResponse(path, media_type="text/javascript", headers={"Cache-Control": "max-age=31536000, immutable"})


# `base` is for a dashboard that is served below a path.
ROUTES = [Route("/{base:path}cpa-web/{version}/{name:path}", _script)]


@cache
def text_of(name: str) -> str:
    return (WEB / name).read_text(encoding="utf-8")


def component(module: str, *style_sheets: str) -> Callable[..., Any]:
    """A component is one text to Streamlit, so that text only imports the module."""
    address = f'new URL("{_folder()}/{module}", location.href)'
    return st.components.v2.component(
        f"cpa_{Path(module).parent.name}",
        # Streamlit would take a single line for a path.
        js=f"const loading = import({address});\nexport default async (given) => (await loading).default(given);",
        css="\n".join(map(text_of, style_sheets)) or None,
        isolate_styles=False,
    )
