"""A fit in plain words: a sentence for each coefficient, and remarks on the whole."""

import numpy as np

from olscli.questions.sentences import joint, single
from olscli.questions.sentences.subject import Subject
from olscli.results.explain import Effect


def effects(subject: Subject) -> dict[str, Effect]:
    fit = subject.fit
    regressors = np.flatnonzero((fit.used[0] & ~fit.design.instruments)[:-1]).tolist()
    slopes = joint.Slopes(subject)
    return {fit.design.names[at]: _effect(subject, slopes, at) for at in regressors}


def _effect(subject: Subject, slopes: joint.Slopes, at: int) -> Effect:
    name, term, _ = subject.fit.design.columns[at]
    if not subject.fit.solution.kept[0, at]:
        return Effect(f"{name} repeats other terms, so it has no estimate of its own.", None)
    if not term:
        return single.intercept(subject)
    if quadratic := joint.quadratic(subject, term):
        return joint.curve(subject, at, quadratic)
    if len(term) > 1:
        return Effect(joint.interaction(subject, slopes, at), None)
    if subject.related(term):
        return joint.entangled(subject, slopes, at)
    return single.effect(subject, at)
