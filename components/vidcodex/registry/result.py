"""What a run did to the registry."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PromotionResult:
    version: int  # The one that holds this run's bundle.
    champion: int | None
    is_new: bool  # False if the gates had nothing new to judge.
    reason: str  # Why `version` is the champion, or is not.

    @property
    def headline(self) -> str:
        if self.champion is None:
            return f"Version {self.version} is the challenger, and there is no champion."
        if not self.is_new:
            return f"Nothing was new, and version {self.champion} is still the champion."
        if self.champion == self.version:
            return f"Version {self.version} is the new champion."
        return f"Version {self.version} is the challenger, and {self.champion} stays champion."
