"""Draw whichever figure a `FigureData`'s settings ask for."""

from matplotlib.figure import Figure

from limbwise.analysis.attention.figure_data import FIGURES, WIDTHS, FigureData
from limbwise.analysis.figures.attention_layers import draw_layers_figure
from limbwise.analysis.figures.attention_matrices import draw_matrix_figure
from limbwise.analysis.figures.frame_panels import draw_panels_figure
from limbwise.analysis.figures.krope import draw_krope_figure
from limbwise.analysis.figures.lifter_attention import draw_lifter_figure
from limbwise.analysis.figures.page_layout import print_style
from limbwise.analysis.figures.poses_3d import draw_poses_3d_figure
from limbwise.errors import LimbwiseError


def render_figure(data: FigureData) -> Figure:
    """Return the figure, or refuse if the data lacks what that kind of figure shows."""
    settings = data.settings
    if settings.width not in WIDTHS:
        raise LimbwiseError(f"There is no width {settings.width!r}. Give one of {', '.join(WIDTHS)}.")
    with print_style():
        match settings.figure:
            case "layers" if data.attentions and settings.keypoints:
                return draw_layers_figure(data.attentions, settings)
            case "matrix" if data.attentions:
                return draw_matrix_figure(data.attentions, settings)
            case "krope" if data.positions:
                return draw_krope_figure(data.positions, settings)
            case "plate" if data.plates:
                return draw_panels_figure(data.plates, settings)
            case "poses3d" if data.solids:
                return draw_poses_3d_figure(data.solids, settings)
            case "lifter" if data.times:
                return draw_lifter_figure(data.times[0], settings)
    raise LimbwiseError(
        f"There is nothing here to draw a {settings.figure!r} figure from. The figures are {', '.join(FIGURES)}."
    )
