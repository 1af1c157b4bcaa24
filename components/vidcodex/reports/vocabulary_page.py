"""vocabulary.html, where an expert reads and corrects the concepts, and the tables behind it."""

from itertools import chain
from pathlib import Path

import pandas as pd

from vidcodex.concepts.curation import Curation
from vidcodex.concepts.vocabulary import Vocabulary
from vidcodex.reports.page import write_page
from vidcodex.utils.files import atomic_write
from vidcodex.utils.spreadsheet import as_text

MAX_ROWS_ON_PAGE, MAX_PHRASES_ON_PAGE = 20_000, 20_000
EXAMPLES = 3
CHART_WIDTH, CHART_HEIGHT = 520, 150


def write_vocabulary_page(
    folder: Path,
    vocabulary: Vocabulary,
    phrases: pd.DataFrame,
    rows: pd.DataFrame,
    *,
    curation: Curation,
    warnings: list[str],
) -> None:
    """`phrases` and `rows` hold fates. Of a large corpus, the page has part and the CSVs all."""
    texts = phrases["phrase"].to_dict()
    by_clips = phrases.sort_values("clips", ascending=False, kind="stable")
    _write_csv(folder / "phrases.csv", by_clips)
    listed = rows.assign(
        phrases=["; ".join(texts[index] for index in held) for held in rows["phrases"]],
        concepts=rows["concepts"].map("; ".join),
    )
    _write_csv(folder / "rows.csv", listed)

    shown_rows = rows[:MAX_ROWS_ON_PAGE]
    shown = dict.fromkeys(chain(by_clips.index[:MAX_PHRASES_ON_PAGE], *shown_rows["phrases"]))
    place = {index: position for position, index in enumerate(shown)}
    data = {
        "curation": curation.model_dump(),
        "concepts": [{"name": c.name, "phrases": c.phrases} for c in vocabulary.concepts],
        "phrases": phrases.loc[list(shown)].to_numpy().tolist(),
        "rows": [
            [row.row, row.explanation, row.fate, [place[index] for index in row.phrases]]
            for row in shown_rows.itertuples()
        ],
    }
    write_page(
        folder / "vocabulary.html",
        "vocabulary_page.html",
        vocabulary=vocabulary,
        examples=_examples(rows),
        chart=_chart(vocabulary),
        warnings=warnings,
        partial=len(shown) < len(phrases) or len(shown_rows) < len(rows),
        data=data,
    )


def _examples(rows: pd.DataFrame) -> dict[str, list[str]]:
    """Give each concept a few short explanations from training rows."""
    pairs = rows[rows["split"] == "train"][["concepts", "explanation"]].explode("concepts")
    pairs = pairs.dropna().drop_duplicates()
    by_length = pairs.sort_values("explanation", key=lambda texts: texts.str.len(), kind="stable")
    first = by_length.groupby("concepts").head(EXAMPLES)
    return first.groupby("concepts")["explanation"].agg(list).to_dict()


def _chart(vocabulary: Vocabulary) -> dict[str, object]:
    """Lay the information curve out in the pixels of an SVG."""
    bits, kept = vocabulary.information_bits, len(vocabulary.concepts)
    top, last = max(*bits, 0.01), max(len(bits) - 1, kept)
    points = (
        f"{CHART_WIDTH * count / last:.1f},{CHART_HEIGHT * (1 - max(value, 0) / top):.1f}"
        for count, value in enumerate(bits)
    )
    sizes = {"width": CHART_WIDTH, "height": CHART_HEIGHT, "kept_x": CHART_WIDTH * kept / last}
    return {"points": " ".join(points), "top": top, "last": last, **sizes}


def _write_csv(path: Path, table: pd.DataFrame) -> None:
    with atomic_write(path) as draft:
        safe = table.map(lambda cell: as_text(cell) if isinstance(cell, str) else cell)
        safe.to_csv(draft, index=False)
