"""The verified example that is most like a spec."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

__all__ = ["Example", "nearest"]

_LONGEST = 3000  # characters of spec and code: a longer example costs more than the candidates it could help
_OWN = 1.25  # the user's designs are in the user's style, so they win a near tie


@dataclass(frozen=True)
class Example:
    spec: str
    code: str


@functools.cache
def _library() -> list[Example]:
    from cass_agent.library import templates

    return [Example(drawn.spec, drawn.designs[0]) for drawn in (t.draw(0) for t in templates("train"))]


def nearest(spec: str, own: Sequence[Example] = ()) -> Example:
    """From the library's training templates and the user's `own`, by the cosine of their words' TF-IDF."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    # With the same spec left out, a command that is run again does the same again.
    pool = [(example, _OWN) for example in own if example.spec.split() != spec.split()]
    pool += [(example, 1.0) for example in _library()]
    pool = [(e, weight) for e, weight in pool if len(e.spec) + len(e.code) <= _LONGEST]
    vectoriser = TfidfVectorizer(token_pattern=r"[a-z]{2,}", sublinear_tf=True, stop_words="english")
    vectors = vectoriser.fit_transform([spec, *(example.spec for example, _ in pool)])
    likeness = (vectors[1:] @ vectors[0].T).toarray()[:, 0] * [weight for _, weight in pool]
    return pool[int(likeness.argmax())][0]
