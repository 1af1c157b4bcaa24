"""What became of each phrase and each row, in words that the user can act on."""

import numpy as np
import pandas as pd

from vidcodex.concepts.discovery import Discovery
from vidcodex.concepts.group import UNGROUPED
from vidcodex.concepts.phrases import Phrases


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
        "dropped by the curation": groups.isin(candidates.dropped),
        "pruned": groups.isin(candidates.eligible),
        "too rare": groups != UNGROUPED,
    }
    fate = np.select(list(fates.values()), list(fates), "in no group")
    is_shown = phrases.presence()[(clips["split"] != "test").to_numpy()].sum(axis=0) > 0
    return table.assign(fate=fate, group=groups.map(names))[is_shown]


def row_fates(rows: pd.DataFrame, phrases: Phrases, fates: pd.DataFrame) -> pd.DataFrame:
    """Add to each row of the table its `phrases`, as numbers, its `concepts`, and its `fate`."""
    tested = rows["video"].isin(rows["video"][rows["split"] == "test"])
    is_test = (rows["split"] == "test") | (tested & (rows["left_out"] != ""))
    # A curator who read these could fit the vocabulary to the test clips.
    rows = rows.assign(explanation=rows["explanation"].mask(is_test, ""))
    by_text = dict(zip(phrases.explanations, _held(phrases), strict=True))
    concept_of = fates["group"].where(fates["fate"] == "concept", "").to_dict()
    held = [by_text.get(text, []) for text in rows["explanation"].where(rows["left_out"] == "")]
    concepts = [sorted({concept_of[index] for index in found} - {""}) for found in held]
    causes = {
        "held out for testing, so not shown": is_test,
        "no explanation": rows["explanation"] == "",
        "nothing extracted": [not found for found in held],
        "no concept": [not found for found in concepts],
    }
    fate = pd.Series(np.select(list(causes.values()), list(causes), "used"), rows.index)
    fate = fate.mask((rows["left_out"] != "") & ~is_test, "left out: " + rows["left_out"])
    return rows.drop(columns="left_out").assign(fate=fate, phrases=held, concepts=concepts)


def _held(phrases: Phrases) -> list[list[int]]:
    mentions = phrases.mentions
    return [part.tolist() for part in np.split(mentions.indices, mentions.indptr[1:-1])]
