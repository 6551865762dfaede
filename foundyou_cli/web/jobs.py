"""Long work that the page starts, watches and may stop."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from itertools import count

from flask import Flask
from werkzeug.exceptions import NotFound

from foundyou_cli.web.server import Json, explained


class Stopped(BaseException):
    """It ends the work as Ctrl-C would, past any handler of errors."""


@dataclass
class Job:
    text: str = "Starting…"
    done: int = 0
    total: int | None = None
    is_running: bool = True
    is_stopping: bool = False
    has_failed: bool = False

    def report(self, text: str, done: int = 0, total: int | None = None) -> None:
        """For the work to call between its steps, where it ends if the user has stopped it."""
        if self.is_stopping:
            raise Stopped
        self.text = f"{text}: {done:,} of {total:,}" if total else f"{text}…"
        self.done, self.total = done, total

    def run(self, work: Callable[[Job], str]) -> None:
        try:
            self.text = work(self)
        except Stopped:
            self.text = "Stopped. What was done so far is kept."
        except Exception as error:  # nobody waits for this thread: only the page can tell of it
            self.text, self.has_failed = explained(error), True
        finally:
            self.is_running = False


class Jobs:
    def __init__(self) -> None:
        self._jobs: dict[int, Job] = {}
        self._numbers, self._threads = count(1), ThreadPoolExecutor()

    def serve(self, app: Flask) -> None:
        app.get("/jobs/<int:number>")(self._job)
        app.post("/jobs/<int:number>/stop")(self._stop_job)

    def __getitem__(self, number: int) -> Job:
        if number not in self._jobs:
            raise NotFound("There is no such job.")
        return self._jobs[number]

    def start(self, work: Callable[[Job], str]) -> int:
        """`work` returns a sentence on what it did."""
        number, job = next(self._numbers), Job()
        self._jobs[number] = job
        self._threads.submit(job.run, work)
        return number

    def close(self) -> None:
        for job in list(self._jobs.values()):
            job.is_stopping = True
        self._threads.shutdown(cancel_futures=True)

    def _job(self, number: int) -> Json:
        return asdict(self[number])

    def _stop_job(self, number: int) -> Json:
        self[number].is_stopping = True
        return {}
