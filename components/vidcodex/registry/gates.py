"""The promotion gates: what a version must pass to become champion. Each gives its objections."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vidcodex.evaluation.metrics import MIN_JUDGED_CLIPS, Metrics
from vidcodex.params import PromotionParams
from vidcodex.utils.stats import paired_interval

# Neither rewards a reason for being there, so a truer model may explain fewer clips.
EXPLANATION_METRICS = ("shown_precision", "reason_balance")
MAX_COST_OF_FIRST_REASONS = 0.1  # In macro F1.
ROUNDING = 1e-9
MAX_NAMED = 5


@dataclass(frozen=True)
class Comparison:
    """Two models on the same clips."""

    champion: Metrics
    challenger: Metrics
    carried: Mapping[str, float]  # How far the champion is already below the best before it.

    @property
    def losses(self) -> dict[str, float]:
        """Give how far the challenger is below the best champion, so that losses cannot pile up."""
        # A few reasons that all hold set no bar for a model that gives many.
        is_thin = (self.champion["judged_clips"] or 0) < MIN_JUDGED_CLIPS
        return {
            name: max(self.carried.get(name, 0) + before - (self.challenger[name] or 0), 0)
            for name in ("macro_f1", *EXPLANATION_METRICS)
            if (before := self.champion[name]) is not None
            and not (is_thin and name == "shown_precision")
        }

    def figures(self, name: str) -> str:
        new, old = self.challenger[name] or 0, self.champion[name]
        return f"{name.replace('_', ' ').replace('f1', 'F1')} {new:.3f} against {old:.3f}"


def macro_f1(answers: NDArray[np.str_], labels: NDArray[np.str_]) -> float:
    """Average over the labels that the clips have, so that both models get the same terms."""
    scores = []
    for label in np.unique(labels):
        given, true = answers == label, labels == label
        scores.append(2 * (given & true).sum() / (given.sum() + true.sum()))
    return float(np.mean(scores))


def below_floors(
    answers: NDArray[np.str_], labels: NDArray[np.str_], params: PromotionParams
) -> list[str]:
    found = []
    if (f1 := macro_f1(answers, labels)) < params.min_f1 - ROUNDING:
        found.append(f"Its macro F1 is {f1:.3f}, below promotion.min_f1, {params.min_f1:g}.")
    for label, floor in params.min_recall.items():
        if not len(own := answers[labels == label]):
            found.append(f"promotion.min_recall names '{label}', which no test clip has.")
        elif (recall := (own == label).mean()) < floor - ROUNDING:
            found.append(f"It finds {recall:.1%} of '{label}', below the floor of {floor:.1%}.")
    return found


def missed_labels(answers: NDArray[np.str_], labels: NDArray[np.str_]) -> list[str]:
    """Tell of the labels that a model mostly misses. No gate stops a first champion for that."""
    found = pd.Series(answers == labels).groupby(labels).agg(["sum", "size"])
    missed = found[2 * found["sum"] < found["size"]].sort_values("size", ascending=False)
    told = [f"'{n}' (it finds {hits} of {size})" for n, hits, size in missed.itertuples()]
    more = f" and {len(told) - MAX_NAMED} more" if len(told) > MAX_NAMED else ""
    return [f"It misses most test clips of {', '.join(told[:MAX_NAMED])}{more}."] if told else []


def allowing_for_first_reasons(
    params: PromotionParams, old_right: NDArray[np.bool_], new_right: NDArray[np.bool_]
) -> PromotionParams:
    """Give the rules for the first model with reasons, which may lose what could be luck.

    Its owner has just asked for reasons, and on few clips, noise alone would often refuse them.
    """
    low, high = paired_interval(new_right, old_right)
    allowed = min(params.max_f1_loss + (high - low) / 2, MAX_COST_OF_FIRST_REASONS)
    return params.model_copy(update={"max_f1_loss": max(params.max_f1_loss, round(allowed, 3))})


def worse(comparison: Comparison, params: PromotionParams) -> list[str]:
    found = []
    for name, loss in comparison.losses.items():
        limit = params.max_explanation_loss if name in EXPLANATION_METRICS else params.max_f1_loss
        carried = comparison.carried.get(name, 0)
        if loss > max(limit, carried) + ROUNDING:  # A tie passes, even if the limit was lowered.
            earlier = f", after earlier losses of {carried:.3f}" if carried > ROUNDING else ""
            found.append(f"It is worse: {comparison.figures(name)}{earlier}; {limit:g} is allowed.")
    # Where no test clip is explained, nothing above would notice.
    if comparison.champion["reasoned"] is None and comparison.champion["explained"]:
        found += [] if comparison.challenger["explained"] else ["It gives no reasons at all."]
    return found


def needs_a_person(
    fates: pd.DataFrame, lost_labels: set[str], clips: int, params: PromotionParams
) -> list[str]:
    """Say why figures cannot settle it. `fates` are those of the champion's test clips."""
    found = [f"It no longer knows the label '{label}'." for label in sorted(lost_labels)]
    changed = fates["now"].ne(fates["label"]).groupby(fates["label"]).agg(["sum", "size"])
    # Two rare labels that were swapped are few clips in all.
    upset = changed.index[(changed["sum"] > changed["size"] / 2) & (changed["sum"] > 1)]
    if changed["sum"].sum() > params.max_changed * len(fates) or (
        len(upset) and params.max_changed < 1
    ):
        gone = int(fates["now"].isna().sum())
        most = f", among them most of {', '.join(map(repr, upset))}" if len(upset) else ""
        found.append(
            f"Of the champion's {len(fates)} test clips, {changed['sum'].sum() - gone} have "
            f"changed label and {gone} have gone{most}."
        )
    if clips < params.min_clips:
        found.append(
            f"Only {clips} test clips are new to both it and the champion, and "
            f"promotion.min_clips is {params.min_clips}."
        )
    return found


def relabelled(fates: pd.DataFrame, params: PromotionParams) -> tuple[list[str], bool]:
    """Tell of the champion's training clips whose label has changed, and whether they are too many.

    A model can learn wrong labels and still pass on the test clips, at least on the first night.
    """
    changed = fates[fates["now"].notna() & fates["now"].ne(fates["label"])]
    if changed.empty:
        return [], False
    (old, new), count = next(iter(changed.value_counts(["label", "now"]).items()))
    told = (
        f"Of the champion's {len(fates)} training clips, {len(changed)} "
        f"({len(changed) / len(fates):.0%}) have changed label, {count} from '{old}' to '{new}'."
    )
    return [told], len(changed) > params.max_changed * len(fates)
