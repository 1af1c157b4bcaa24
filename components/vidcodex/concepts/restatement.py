"""Spot phrases such as "it was a strike", which predict the label and explain nothing."""

import re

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


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())
