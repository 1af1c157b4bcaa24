"""Two guards that embeddings lack: keep opposites apart, and spot what only restates a label.

Embeddings put "swung" right beside "did not swing". So a phrase takes a side in some contrasts:
negation, near misses, numbers, those of contrasts.txt, prefixes ("unsealed", "overcooked"), and
which label it calls. Those sides are its stance.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidcodex.concepts.people import LOOKS, PEOPLE, is_garment
from vidcodex.concepts.words import COLOURS, NEAR_MISSES, NEGATIONS, content_stems

LEXICON = Path(__file__).with_name("contrasts.txt")
NEGATIVE_PREFIXES = ("un", "non", "dis", "mis", "in", "im", "ir", "il", "ab")
OPPOSITE_PREFIXES = ("over under", "up down", "in out", "pre post")
NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()
MIN_STEM = 4
FAILURES = frozenset("fails failed failing unable refuses refused forgets forgot lacks".split())
CALL_LEADS = frozenset("a an called ruled declared".split())
UNINFLECTED = ("she", "off", "out", "new", "red", "far")  # "News" is no form of "new".

Side = tuple[str, str]  # A contrast, and the side or sides that a phrase takes in it.
Stance = frozenset[Side]
# Words that only announce a label.
EMPTY_WORDS = frozenset(
    "it this that which there s is was are were be been being has had will a an the in "
    "as not make makes made making result results resulted resulting count counts counted "
    "considered label labeled labelled classified answer clip video shows "
    "definitely obviously certainly probably clearly".split()
)
# Labels that judge a thing, and describe nothing: "the part is faulty" is no reason for `faulty`.
JUDGEMENTS = frozenset(
    "good bad ok okay fine faulty defective normal abnormal acceptable unacceptable correct "
    "incorrect wrong safe unsafe valid invalid legal illegal suspicious positive negative".split()
)
ARTICLES = ("the", "a", "an")
LINKS = r"(is|was|s|be|being|ma(kes|de|king) it|result\w* in|considered|(count|label)\w* as)"


class Contrasts:
    def __init__(self, *, labels: Iterable[str], words: Iterable[str]) -> None:
        """`words` are those of the training phrases, among which negative forms are sought."""
        self._sides: dict[str, set[Side]] = defaultdict(set)
        for number, line in enumerate(LEXICON.read_text(encoding="utf-8").splitlines()):
            for side in map(str.split, line.partition("#")[0].split("|")):
                for form in (form for base in side for form in _inflections(base)):
                    self._sides[form].add((str(number), side[0]))
        known = set(words)
        for negative in known:
            for stem in map(negative.removeprefix, NEGATIVE_PREFIXES):
                if stem != negative and stem in known and len(stem) >= MIN_STEM:
                    self._sides[stem].add((stem, stem))
                    self._sides[negative].add((stem, "negative"))
        for word in known:
            for pair in OPPOSITE_PREFIXES:
                for prefix in filter(word.startswith, pair.split()):
                    if len(stem := word.removeprefix(prefix)) >= MIN_STEM:
                        self._sides[word].add((f"{pair} {stem}", prefix))
        for value, name in enumerate(NUMBERS):
            self._sides[name].add(("number", str(value)))
        self._labels = {label.casefold() for label in labels}

    def stance(self, phrase: str) -> Stance:
        words = phrase.split()
        taken: dict[str, set[str]] = defaultdict(set)
        taken["negation"].add(str(not (NEGATIONS | FAILURES).isdisjoint(words)))
        taken["near miss"].add(str(not NEAR_MISSES.isdisjoint(words)))
        # Whoever shoots a gun or a bow shoots something, so that must join neither's group.
        taken["vague"].add(str("something" in words))
        for word in words:
            if word.isdigit():
                taken["number"].add(word)
            for contrast, side in self._sides.get(word, ()):
                taken[contrast].add(side)
        # "Called a strike" is neither "called a ball" nor "in the strike zone".
        is_call = words[-1] in self._labels and not CALL_LEADS.isdisjoint(words[-2:-1])
        taken["call"].add(words[-1] if is_call else "")
        return frozenset((contrast, "|".join(sorted(sides))) for contrast, sides in taken.items())


def opposed(one: Stance, other: Stance) -> bool:
    sides = dict(one)
    return any(sides.get(contrast, side) != side for contrast, side in other)


def opposition(rows: list[Stance], columns: list[Stance]) -> NDArray[np.bool_]:
    """Give `opposed` for every pair. Opposed stances share more contrasts than sides."""
    sides = sorted({side for stance in columns for side in stance})
    contrasts = sorted({contrast for contrast, _ in sides})
    place = {key: index for index, key in enumerate([*contrasts, *sides])}

    def encode(stances: list[Stance]) -> tuple[NDArray[np.float32], list[int]]:
        distinct = {stance: index for index, stance in enumerate(set(stances))}
        matrix = np.zeros((len(distinct), len(place)), np.float32)
        for row, stance in zip(matrix, distinct, strict=True):
            row[[place[key] for side in stance for key in (side, side[0]) if key in place]] = 1
        return matrix, [distinct[stance] for stance in stances]

    (left, row_of), (right, column_of) = encode(rows), encode(columns)
    left[:, len(contrasts) :] *= -1
    return (left @ right.T > 0)[row_of][:, column_of]


def _inflections(base: str) -> set[str]:
    if len(base) <= 2 or base in UNINFLECTED:
        return {base}
    stems = {base, base.removesuffix("e"), base + base[-1], re.sub("y$", "i", base)}
    return {base, base + "s", re.sub("y$", "i", base) + "es"} | {
        stem + end for stem in stems for end in ("ed", "ing")
    }


def restate_labels(phrases: list[str], labels: list[str]) -> list[bool]:
    """Tell which phrases hold nothing but such words and the words of labels.

    "The cap is cracked" says what was seen even under the label `cracked`, and so does "the ball
    was out" under the labels `ball` and `out`, since it has a subject of its own.
    """
    label_words = [set(_words(label)) for label in labels]
    any_label = set().union(*label_words)

    names = "|".join(re.escape(" ".join(_words(label))) for label in labels)
    announcement = re.compile(rf"\b{LINKS}( not)? an? ({names})$")  # "The pitch was a strike".

    def restates(phrase: str) -> bool:
        words = _words(phrase)
        if announcement.search(" ".join(words)):
            return True
        content = set(words) - EMPTY_WORDS
        if not content or (content & any_label & JUDGEMENTS and len(content) <= 2):
            return True
        has_own_subject = words[0] in ARTICLES or (words[0] in content and len(words) > 2)
        if has_own_subject:
            return any(content <= label for label in label_words)
        return content <= any_label

    return [restates(phrase) for phrase in phrases]


def repeats_label(explanation: str, label: str) -> bool:
    """Tell whether the label's own words make up half of what is said, apart from who does it."""
    idle = EMPTY_WORDS | PEOPLE | LOOKS | COLOURS
    words = [word for word in _words(explanation) if word not in idle and not is_garment(word)]
    said, own = content_stems(" ".join(words)), content_stems(label)
    return bool(said & own) and 2 * len(said & own) >= len(said)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())
