"""Tables of methods' scores, in which a loss is as plain as a win."""

import numpy as np

UNTUNED, TUNED = "Tables not tuned on", "Tables tuned on"


def compared(heading, cases, methods, forms, best=max):
    """A row for each case, and then one of their means.

    A case is a title and each method's score, or its several scores, one for each of `forms`.
    """
    found = []
    for title, scores in cases:
        found.append(np.reshape(scores, (len(methods), len(forms))))
        yield {heading: title, **cells(methods, found[-1], forms, best)}
    yield {heading: "Mean", **cells(methods, np.nanmean(found, axis=0), forms, best)}


def cells(methods, scores, forms, best):
    """The best score is bold, as is any that rounds to the same. A NaN is left out."""
    parts = []
    for own, form in zip(scores.T, forms, strict=True):
        if not np.isnan(own).all():
            texts, top = [format(score, form) for score in own], format(best(own), form)
            parts.append([f"**{text}**" if text == top else text for text in texts])
    return dict(zip(methods, map(", ".join, zip(*parts, strict=True)), strict=True))
