import numpy as np
import pytest

from olscli.formula.syntax import parse
from olscli.reading.dataset import Dataset
from olscli.sampling.plan import Plan
from olscli.sampling.sample import read_sample
from olscli.spec import Data, Reading


@pytest.fixture
def sample(cli):
    """Reads some files by a plan. `more` may add to the plan."""

    def read(content, *numbers, keys=(), where=None, panel=(None, None, None), more=id, **reading):
        contents = content if isinstance(content, list) else [content]
        paths = tuple(cli.write(part, f"{'defg'[at]}.csv") for at, part in enumerate(contents))

        def work(dataset):
            plan = Plan(dataset.kinds(dataset.names.columns), reading.get("spellings"))
            plan.order_by(*(text and parse(text) for text in panel[:2]), panel[2])
            plan.where = where and plan.compiler.condition(parse(where))
            for text in numbers:
                plan.number(parse(text))
            for text in keys:
                plan.key(parse(text))
            more(plan)
            return read_sample(dataset, plan, None, True)

        return Dataset.read(Data(paths, Reading(**reading)), [], work)

    return read


@pytest.fixture
def values(sample):
    """One expression's value on each line that counts."""

    def read(content, text, **options):
        blocks = list(sample(content, text, **options).blocks)
        ids, found = (
            np.concatenate(p) for p in zip(*((b.ids, b.values[0]) for b in blocks), strict=True)
        )
        return dict(zip(ids.tolist(), found.tolist(), strict=True))

    return read
