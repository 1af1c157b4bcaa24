"""The results of an ablation, as a page, a plot and a CSV file."""

from pathlib import Path

import pandas as pd

from vidcodex.reports.page import data_url, write_page
from vidcodex.reports.plots import plot_trade_off
from vidcodex.utils.files import as_text, atomic_write

PLOTTED = ["concepts", "accuracy", "macro_f1", "concept_auc"]


def write_ablation(
    folder: Path, results: pd.DataFrame, *, figure: str, clips: int, text_only: bool
) -> None:
    """`results` has a row for each cell, and `figure` names the table that is plotted."""
    with atomic_write(folder / "tables.csv") as draft:
        results.assign(row=results["row"].map(as_text)).to_csv(draft, index=False)
    cells = results[(results["table"] == figure) & results["measure"].isin(PLOTTED)]
    means, spreads = (
        cells.pivot(index="row", columns="measure", values=v) for v in ("mean", "spread")
    )
    plot_trade_off(plot := folder / "figure_4.svg", means, spreads)
    write_page(
        folder / "tables.html",
        "ablation_page.html",
        tables=as_tables(results),
        plot=data_url(plot.read_bytes(), "image/svg+xml"),
        clips=clips,
        text_only=text_only,
    )


def as_tables(results: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Give each table by its title, with cells such as "0.612 ± 0.004"."""
    texts = [
        f"{cell.mean:.0f}" if cell.measure == "concepts" else f"{cell.mean:.3f} ± {cell.spread:.3f}"
        for cell in results.itertuples()
    ]
    tables = {}
    for title, cells in results.assign(text=texts).groupby("table", sort=False):
        table = cells.pivot(index="row", columns="measure", values="text").fillna("–")
        measures = sorted(cells["measure"].unique(), key=lambda name: name != "concepts")
        tables[title] = table.loc[cells["row"].unique(), measures].rename_axis(
            index=None, columns=None
        )
    return tables
