"""Plots as SVG files, which DVC, MLflow and the pages all show."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from vidcodex.utils.files import atomic_write

BLUE, GREY = "#2f6fb3", "#8a93a5"
MAX_NAME_LENGTH = 45
STYLE = {
    "svg.fonttype": "none",  # The browser draws the text, so any script shows.
    "svg.hashsalt": "vidcodex",  # The same figures give the same bytes.
    "text.parse_math": False,  # A user's "$" is a dollar.
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def plot_confusion(path: Path, counts: NDArray[np.intp], labels: list[str]) -> None:
    side = 2.5 + 0.45 * len(labels)
    with _plot(path, width=side, height=side) as axes:
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1)
        for row, column in zip(*counts.nonzero(), strict=True):
            colour = "white" if shares[row, column] > 0.5 else "black"
            axes.text(
                column + 0.5, row + 0.5, counts[row, column], ha="center", va="center", c=colour
            )
        places = np.arange(len(labels)) + 0.5
        axes.set_xticks(places, _short(labels), rotation=45, ha="right")
        axes.set_yticks(places, _short(labels))
        axes.set(xlabel="the model’s answer", ylabel="true label", ylim=(len(labels), 0))


def plot_concept_aucs(path: Path, aucs: NDArray[np.float64], names: list[str]) -> None:
    order = [k for k in aucs.argsort() if not np.isnan(aucs[k])]
    with _plot(path, width=7, height=1 + 0.2 * len(order)) as axes:
        axes.barh(range(len(order)), aucs[order], color=BLUE)
        axes.set_yticks(range(len(order)), _short([names[k] for k in order]))
        axes.axvline(0.5, color=GREY, linestyle="--")
        axes.set(xlim=(0, 1), ylim=(-1, len(order)), xlabel="AUC on the test clips")


def plot_calibration(
    path: Path, confidence: NDArray[np.float64], accuracy: NDArray[np.float64]
) -> None:
    with _plot(path, width=3.6, height=3.4) as axes:
        axes.plot([0, 1], [0, 1], color=GREY, linestyle="--")
        axes.plot(confidence, accuracy, "o-", color=BLUE, clip_on=False)
        axes.set(
            xlim=(0, 1),
            ylim=(0, 1),
            xlabel="how sure it says it is",
            ylabel="how often it is right",
        )


def plot_trade_off(path: Path, means: pd.DataFrame, spreads: pd.DataFrame) -> None:
    """Draw each measure against the `concepts` column, as in the paper's Figure 4."""
    with _plot(path, width=6.5, height=3.8) as axes:
        for measure in means.columns.drop("concepts"):
            axes.errorbar(
                means["concepts"],
                means[measure],
                spreads[measure],
                fmt="o-",
                label=measure,
                capsize=3,
            )
        axes.set(xlabel="concepts", ylabel="on the validation clips")
        axes.legend(frameon=False)


@contextmanager
def _plot(path: Path, *, width: float, height: float) -> Iterator[Axes]:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings(), atomic_write(path) as draft:  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((width, height))
        yield figure.add_subplot()
        figure.savefig(draft, format="svg", bbox_inches="tight", metadata={"Date": None})


def _short(names: list[str]) -> list[str]:
    """XML cannot hold control characters."""
    clean = ("".join(c if c.isprintable() else " " for c in name) for name in names)
    return [
        name[: MAX_NAME_LENGTH - 1] + "…" if len(name) > MAX_NAME_LENGTH else name for name in clean
    ]
