"""The result of `compare`."""

from olscli.results import Note, Record, Result
from olscli.results.fit import Failure, Summary


class Form(Record, frozen=True):
    form: str
    r_squared_y: float
    rmse_y: float


class Comparison(Result, frozen=True, kw_only=True):
    layout = "compare"

    models: list[Summary | Failure]
    forms: list[Form | None] | None = None  # one for each model

    @staticmethod
    def of(models: list[Summary | Failure], forms: list[Form | None]) -> "Comparison":
        """A note that only some of the models have says which, by their columns."""
        fits = [model for model in models if isinstance(model, Summary)]
        having: dict[Note, list[str]] = {}
        for number, fit in enumerate(fits, 1):
            for note in dict.fromkeys(fit.notes):
                having.setdefault(note, []).append(f"({number})")
        notes = [
            Note(note.code, f"In {', '.join(some)}: " * (len(some) < len(fits)) + note.message)
            for note, some in having.items()
        ]
        return Comparison(models=models, forms=forms if any(forms) else None, notes=notes)
