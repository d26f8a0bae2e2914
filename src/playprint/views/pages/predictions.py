"""The report of `actions predict`."""

from __future__ import annotations

from collections import Counter

from playprint.jobs.classify.result import Predictions
from playprint.views.pages import players
from playprint.views.pages.page import fill

_LISTED = 300
_SUREST = 100  # of those, the most certain of the less common labels


def render(result: Predictions) -> str:
    portrait = result.portrait()
    listed = list(result.predictions)
    if result.target is None:
        listed.sort(key=lambda each: (not each.novel, each.confidence, each.player))
        if len(listed) > _LISTED:
            commonest = max(portrait.sizes, key=portrait.sizes.__getitem__)
            rarer = [each.player for each in listed if each.label != commonest]
            surest = set(rarer[-_SUREST:])
            others = [each for each in listed if each.player not in surest]
            listed = others[: _LISTED - len(surest)] + [e for e in listed if e.player in surest]
    novel = Counter(each.label for each in result.predictions if each.novel)
    confidence = dict.fromkeys(portrait.sizes, 0.0)
    for each in result.predictions:
        confidence[each.label] += each.confidence
    sizes = Counter(portrait.sizes).most_common()
    return fill(
        "predictions.html",
        result,
        labels=[(label, size, confidence[label] / size, novel[label]) for label, size in sizes],
        listed=listed[:_LISTED],
        **players.pictures(portrait),
    )
