"""The record of a search: its trials, when to stop one early, and which one wins."""

import math
from statistics import median, pstdev
from typing import Literal

from pydantic import BaseModel, Field


class Trial(BaseModel):
    number: int
    values: dict[str, float]  # Of the parameters that are searched.
    status: Literal["running", "finished", "stopped", "refused", "crashed"]
    error: str = ""
    metrics: dict[str, float] = {}
    losses: list[float] = []
    early_objective: float | None = None  # Part of the way through training.
    jackknife: list[float] = []  # The objective without each part of the validation clips.

    @property
    def objective(self) -> float:
        return self.metrics.get("objective", 0.0)


class SearchResults(BaseModel, validate_by_name=True, serialize_by_alias=True):
    key: str  # A hash of all that the search depends on.
    trials: list[Trial] = []
    winner: int = 1
    conclusion: str = Field(
        default="There was no search.", validation_alias="verdict", serialization_alias="verdict"
    )

    @property
    def winning_values(self) -> dict[str, float]:
        return next((trial.values for trial in self.trials if trial.number == self.winner), {})


def is_below_median(trial: Trial, earlier: list[Trial]) -> bool:
    """The median stopping rule: compare a trial with earlier ones, as they stood at that point."""
    marks = [other.early_objective for other in earlier if other.early_objective is not None]
    return len(marks) >= 2 and trial.objective < median(marks)


def selection_margin(trial: Trial, other: Trial, *, trials: int) -> float:
    """Give the lead that the best of so many trials has by the luck of the validation clips."""
    leads = [own - its for own, its in zip(trial.jackknife, other.jackknife, strict=True)]
    standard_error = pstdev(leads) * math.sqrt(len(leads) - 1) if leads else math.inf
    return standard_error * math.sqrt(2 * math.log(trials))


def select_winner(key: str, trials: list[Trial]) -> SearchResults:
    """The first trial has the defaults. They stay, unless beaten by more than the noise."""
    finished = [trial for trial in trials if trial.status == "finished"]
    first = next((trial for trial in trials if trial.number == 1), None)
    if first is None or not finished:
        conclusion = "The defaults stay: the search ran out of time before it could compare them."
        return SearchResults(key=key, trials=trials, conclusion=conclusion)

    winner = best = max(finished, key=lambda trial: trial.objective)
    if first.status != "finished":
        conclusion = f"Trial {best.number} wins: it is the best, and the defaults failed."
    elif best is first:
        conclusion = f"The defaults stay: none of {len(trials)} trials is better."
    else:
        margins = {t.number: selection_margin(t, first, trials=len(trials)) for t in finished}
        clear = [t for t in finished if t.objective - first.objective > margins[t.number]]
        winner = max(clear, key=lambda trial: trial.objective, default=first)
        rival = winner if clear else best
        lead = rival.objective - first.objective
        who = "Trial {} beats the defaults: it" if clear else "The defaults stay: trial {}"
        conclusion = (
            f"{who.format(rival.number)} leads their objective of {first.objective:.4f} by "
            f"{lead:.4f}, and luck could give {margins[rival.number]:.4f}."
        )
    return SearchResults(key=key, trials=trials, winner=winner.number, conclusion=conclusion)
