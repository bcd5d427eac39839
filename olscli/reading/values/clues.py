"""What cells show about a column or a file, and what follows once all of them have been seen.

A cell is read from itself and from choices made before the pass, never from another row. What it
shows is noted as a clue. Only the first cell of each sort is kept, so clues merge in any order.
"""

from collections.abc import Callable, Iterator
from enum import Enum
from typing import NamedTuple

from olscli.phrases import quoted
from olscli.reading.values.kinds import Kind

Place = Callable[[int], str]


class Topic(Enum):
    """What a clue is about. The comments give its possible answers."""

    MARK = "the decimal mark"  # . or , as shown; FITS_BOTH; GUESSED and the guess
    ORDER = "the order of day and month"  # day or month as shown; FITS_BOTH; GUESSED and the guess
    PERCENT = "percent signs"  # with, without
    CURRENCY = "currencies"  # each sign
    MISFIT = "a cell that is not of its column's kind"  # that kind
    LABELS = "labels"  # NA, code, mark (such as None), surprise (most are of another kind)


FITS_BOTH, GUESSED = "fits both", "guessed "


class Question(NamedTuple):
    topic: Topic
    column: str = ""  # none, if all columns have one answer
    file: int = 0  # by its first row id; 0 too if all files have one answer


class Cell(NamedTuple):
    row_id: int
    column: str
    text: str

    def __str__(self) -> str:
        return f"{quoted(self.text)} in column {quoted(self.column)}"


class Clues(dict[Question, dict[str, Cell]]):
    def add(self, question: Question, answer: str, cell: Cell) -> None:
        answers = self.setdefault(question, {})
        answers[answer] = min(answers.get(answer, cell), cell)

    def merge(self, other: "Clues") -> None:
        for question, answers in other.items():
            for answer, cell in answers.items():
                self.add(question, answer, cell)

    def about(self, *topics: Topic) -> list[tuple[Question, dict[str, Cell]]]:
        found = [pair for pair in self.items() if pair[0].topic in topics]
        return sorted(found, key=lambda pair: min(pair[1].values()))

    def shown(self, question: Question) -> dict[str, Cell]:
        answers = self.get(question, {}).items()
        return {a: cell for a, cell in answers if a != FITS_BOTH and not a.startswith(GUESSED)}

    def overturned(self) -> Iterator[tuple[Question, str, Cell]]:
        """The wrong guesses that some cell was read by, with the right answer and its proof."""
        for question, answers in self.about(Topic.MARK, Topic.ORDER):
            guesses = {a.removeprefix(GUESSED) for a in answers if a.startswith(GUESSED)}
            shown = self.shown(question)
            if guesses and len(shown) == 1 and not guesses & set(shown):
                yield question, *shown.popitem()

    def objections(self, place: Place) -> Iterator[tuple[str, str]]:
        """Each reason to refuse the data, with its column."""
        for question, answers in self.about(Topic.MARK, Topic.ORDER):
            if len(shown := self.shown(question)) > 1:
                first, second = sorted(shown.values())
                yield (
                    second.column,
                    (
                        f"{place(second.row_id)}: {second} and {first} ({place(first.row_id)}) "
                        f"disagree on {question.topic.value}. Correct one of them."
                    ),
                )
            elif not shown and (cell := answers.get(FITS_BOTH)):
                yield cell.column, f"{place(cell.row_id)}: {cell} {_doubt(question.topic, cell)}"
        for question, answers in self.about(Topic.PERCENT):
            if len(answers) > 1:
                bare, signed = answers["without"], answers["with"]
                yield (
                    question.column,
                    (
                        f"{place(bare.row_id)}: {bare} has no percent sign, but "
                        f"{quoted(signed.text)} ({place(signed.row_id)}) has one. It could be a "
                        "percentage or a fraction. Write the sign on every cell, or on none."
                    ),
                )
        for question, answers in self.about(Topic.CURRENCY):
            if len(answers) > 1:
                cell = sorted(answers.values())[1]
                yield (
                    question.column,
                    (
                        f"{place(cell.row_id)}: column {quoted(cell.column)} mixes "
                        f"{' and '.join(sorted(answers))}. Convert it to one currency."
                    ),
                )


def _doubt(topic: Topic, cell: Cell) -> str:
    if topic == Topic.ORDER:
        return "could have the day or the month first. Say which, as in --date-format %d/%m/%Y"
    mark = "," if "," in cell.text else "."
    return (
        "could be a decimal or a number in thousands, and no other cell says which. "
        f"Add --decimal {mark} or --thousands {mark}"
    )


def misfit(kind: str, cell: Cell, other_mark: bool) -> str:
    """Why a cell cannot be read. `other_mark` says that the other decimal mark would read it."""
    missing = f"Correct it, or add --na {quoted(cell.text)} if it marks a missing value."
    category = f"For a category, write C({cell.column})."
    if kind == Kind.BOOLEAN:
        return f"{cell} is not yes, no, true or false. {missing}"
    if kind == Kind.DATE:
        return (
            f"{cell} is not a date that can be read only one way. {missing} "
            f"Give any other spelling with --date-format, as in %d/%m/%Y. {category}"
        )
    if other_mark:
        return f"{cell} is not a number with the file's decimal mark. Correct it, or set --decimal."
    return f"{cell} is not a number. {missing} {category}"
