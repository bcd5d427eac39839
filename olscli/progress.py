"""How far the current pass has come. The engine writes it; the command line shows it."""


class Meter:
    stage = "Starting"
    done = 0
    total: int | None = None

    def begin(self, stage: str, total: int | None = None) -> None:
        self.stage, self.done, self.total = stage, 0, total


meter = Meter()
