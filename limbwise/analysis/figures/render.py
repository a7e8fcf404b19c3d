"""Draw whichever figure an exhibit's settings ask for."""

from matplotlib.figure import Figure

from limbwise.analysis.attention.figure_data import FIGURES, WIDTHS, FigureData
from limbwise.analysis.figures.attention_layers import draw_layers_figure
from limbwise.analysis.figures.attention_matrices import draw_matrix_figure
from limbwise.analysis.figures.frame_panels import draw_panels_figure
from limbwise.analysis.figures.krope import draw_krope_figure
from limbwise.analysis.figures.page_layout import print_style
from limbwise.analysis.figures.poses_3d import draw_lifter_figure, draw_poses_3d_figure
from limbwise.errors import LimbwiseError


def render_figure(exhibit: FigureData) -> Figure:
    settings = exhibit.settings
    if settings.width not in WIDTHS:
        raise LimbwiseError(f"There is no width {settings.width!r}. Give one of {', '.join(WIDTHS)}.")
    with print_style():
        match settings.figure:
            case "layers" if exhibit.attentions and settings.keypoints:
                return draw_layers_figure(exhibit.attentions, settings)
            case "matrix" if exhibit.attentions:
                return draw_matrix_figure(exhibit.attentions, settings)
            case "krope" if exhibit.positions:
                return draw_krope_figure(exhibit.positions, settings)
            case "plate" if exhibit.plates:
                return draw_panels_figure(exhibit.plates, settings)
            case "poses3d" if exhibit.solids:
                return draw_poses_3d_figure(exhibit.solids, settings)
            case "lifter" if exhibit.times:
                return draw_lifter_figure(exhibit.times[0], settings)
    raise LimbwiseError(
        f"There is nothing here to draw a {settings.figure!r} figure from. The figures are {', '.join(FIGURES)}."
    )
