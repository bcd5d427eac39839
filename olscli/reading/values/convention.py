"""A choice that holds for a whole file, such as its decimal mark."""

import threading

from olscli.errors import DataError


class Convention:
    """Rows that fit either choice are read by a guess, which a later row must confirm.

    So the rows that settle the matter may come anywhere, and no guess reaches a result.
    """

    def __init__(self, given: str | None = None) -> None:
        self.value = given
        self.doubt: str | None = None  # the refusal to give if the guess stays unconfirmed
        self._lock = threading.Lock()

    @property
    def settled(self) -> bool:
        return self.value is not None and self.doubt is None

    def settle(self, value: str) -> None:
        with self._lock:
            if self.value in (None, value):
                self.value, self.doubt = value, None
        self.confirm()

    def guess(self, value: str, doubt: str) -> None:
        with self._lock:
            if self.value is None:
                self.value, self.doubt = value, doubt

    def confirm(self) -> None:
        if self.doubt:
            raise DataError(self.doubt)
