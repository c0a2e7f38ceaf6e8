"""Turns a picture into the figure of its kind."""

import plotly.graph_objects as go

from cpa.core.drawing import Matrix
from cpa.report.matrix import MatrixFigure, matrix_figure
from cpa.report.pictures import Picture
from cpa.report.plan import plan_figure


def view_figure(picture: Picture) -> go.Figure | MatrixFigure:
    if isinstance(picture.drawing, Matrix):
        return matrix_figure(picture.drawing, picture)
    return plan_figure(picture.drawing, picture)
