"""vocabulary.html, where an expert reads and corrects the concepts, and each phrase's fate."""

from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from vidcodex.concepts.curation import Curation
from vidcodex.concepts.discovery import Discovery
from vidcodex.concepts.group import UNGROUPED
from vidcodex.concepts.phrases import Phrases
from vidcodex.concepts.vocabulary import Vocabulary
from vidcodex.data.annotations import NO_ROW
from vidcodex.reports.page import write_page
from vidcodex.utils.files import as_text, write_text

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
        row=rows["row"].astype(object).replace(NO_ROW, ""),
        phrases=["; ".join(texts[index] for index in held) for held in rows["phrases"]],
        concepts=rows["concepts"].map("; ".join),
    )
    _write_csv(folder / "rows.csv", listed)

    shown_rows = rows[:MAX_ROWS_ON_PAGE]
    shown = dict.fromkeys(chain(by_clips.index[:MAX_PHRASES_ON_PAGE], *shown_rows["phrases"]))
    place = {index: position for position, index in enumerate(shown)}
    discovered = vocabulary.concepts[: vocabulary.funnel["pruning"]]  # Descriptions come last.
    data = {
        "curation": curation.model_dump(),
        "concepts": [{"name": c.name, "phrases": c.phrases} for c in discovered],
        "phrases": phrases.loc[list(shown)].to_numpy().tolist(),
        "rows": [
            [
                row.row or row.video,
                row.explanation,
                row.fate,
                [place[index] for index in row.phrases],
            ]
            for row in shown_rows.itertuples()
        ],
    }
    write_page(
        folder / "vocabulary.html",
        "vocabulary_page.html",
        vocabulary=vocabulary,
        discovered=discovered,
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
    bits, kept = vocabulary.information_bits, vocabulary.funnel["pruning"]
    top, last = max(*bits, 0.01), max(len(bits) - 1, kept, 1)
    points = (
        f"{CHART_WIDTH * count / last:.1f},{CHART_HEIGHT * (1 - max(value, 0) / top):.1f}"
        for count, value in enumerate(bits)
    )
    sizes = {"width": CHART_WIDTH, "height": CHART_HEIGHT, "kept_x": CHART_WIDTH * kept / last}
    return {"points": " ".join(points), "top": top, "last": last, **sizes}


def _write_csv(path: Path, table: pd.DataFrame) -> None:
    safe = table.map(lambda cell: as_text(cell) if isinstance(cell, str) else cell)
    write_text(path, safe.to_csv(index=False))


def phrase_fates(phrases: Phrases, clips: pd.DataFrame, discovery: Discovery) -> pd.DataFrame:
    """Give each phrase's training clips, fate, and group, which goes by its name or top phrase.

    The index is the phrases' numbers. Those that only test clips hold are left out.
    """
    candidates = discovery.candidates
    groups = pd.Series(candidates.groups)
    table = pd.DataFrame({"phrase": phrases.texts, "clips": candidates.counts.astype(int)})
    names = {n: c.name for n, c in zip(discovery.kept, discovery.vocabulary.concepts, strict=True)}
    leaders = table["phrase"][table["clips"].groupby(groups).idxmax()]
    names = dict(zip(groups[leaders.index], leaders, strict=True)) | names | {UNGROUPED: ""}
    fates = {
        "concept": groups.isin(discovery.kept),
        "restates a label": phrases.restates,
        "describes clothing": phrases.is_clothing & (groups == UNGROUPED),
        "dropped by the curation": groups.isin(candidates.dropped),
        "pruned": groups.isin(candidates.eligible),
        "states nothing": (groups != UNGROUPED) & ~groups.isin(candidates.stated),
        "too rare": groups != UNGROUPED,
    }
    fate = np.select(list(fates.values()), list(fates), "in no group")
    is_shown = phrases.presence()[(clips["split"] != "test").to_numpy()].sum(axis=0) > 0
    return table.assign(fate=fate, group=groups.map(names))[is_shown]


def row_fates(rows: pd.DataFrame, phrases: Phrases | None, fates: pd.DataFrame) -> pd.DataFrame:
    """Add to each row of the table its `phrases`, as numbers, its `concepts`, and its `fate`."""
    is_test = rows["split"] == "test"
    # A curator who read these could fit the vocabulary to the test clips.
    rows = rows.assign(explanation=rows["explanation"].mask(is_test, ""))
    by_text = dict(zip(phrases.explanations, _held(phrases), strict=True)) if phrases else {}
    concept_of = fates["group"].where(fates["fate"] == "concept", "").to_dict()
    held = [by_text.get(text, []) for text in rows["explanation"]]
    concepts = [sorted({concept_of[index] for index in found} - {""}) for found in held]
    causes = {
        "held out for testing, so not shown": is_test,
        "no explanation": rows["explanation"] == "",
        "nothing extracted": [bool(phrases) and not found for found in held],
        "no concept": [not found for found in concepts],
    }
    fate = pd.Series(np.select(list(causes.values()), list(causes), "used"), rows.index)
    fate = fate.mask(rows["left_out"] != "", "left out: " + rows["left_out"])
    return rows.drop(columns="left_out").assign(fate=fate, phrases=held, concepts=concepts)


def no_fates(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give the fates of phrases and of rows where discovery has found nothing."""
    fates = pd.DataFrame(columns=["phrase", "clips", "fate", "group"])
    return fates, row_fates(rows, None, fates)


def _held(phrases: Phrases) -> list[list[int]]:
    mentions = phrases.mentions
    return [part.tolist() for part in np.split(mentions.indices, mentions.indptr[1:-1])]
