"""The connection to a Dask scheduler. Whatever goes wrong with it becomes one clear line."""

import logging
import pickle
import re
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from foundyou_cli.errors import FoundYouError

try:
    from distributed import Client, KilledWorker
    from distributed.client import ClosedClientError
    from distributed.utils import silence_logging_cmgr
except ImportError as error:
    raise FoundYouError("--cluster needs Dask: run `uv tool install '.[cluster]'` in the checkout") from error

ANSWER_SECONDS = 5  # for a scheduler to answer a new connection, and to have a first worker
LULL_SECONDS = 60  # with no worker or no answer during a run: time enough for a restart
COUNT_SECONDS = 2  # between counts of the workers
POLL_SECONDS = 0.25
KEPT = "what was done is kept, so run this again"


class _Client(Client):
    def start(self, **options: Any) -> None:
        try:
            # Dask's own time-out leaves out the handshake, so a port of another program would hang it.
            super().start(**options, callback_timeout=1.2 * ANSWER_SECONDS)
        except BaseException:
            self.disconnect()
            raise

    def disconnect(self) -> None:
        with suppress(OSError, CancelledError):  # the scheduler may be gone
            self.close(timeout=1)

    def __del__(self) -> None:
        """Dask's would close again, and at exit wait in vain for a thread that has ended."""


class Link:
    """Any thread may call, and any may close, which ends the calls that wait."""

    def __init__(self, address: str) -> None:
        if not re.fullmatch(r"(tcp|tls)://[^\s/]+:\d{1,5}", address):
            raise FoundYouError(f"{address!r} is no scheduler's address: give --cluster tcp://HOST:PORT")
        self.address = address
        self._counting = threading.Lock()
        self._quiet, self._asking, self._closing = threading.Condition(), 0, False
        self._threads, self._counted, self._staffed = 0, -float("inf"), time.monotonic()
        with ExitStack() as stack:
            stack.enter_context(silence_logging_cmgr(logging.CRITICAL + 1))
            self._client = self._connect()
            stack.callback(self._disconnect)
            with self._told_plainly():
                self._await_worker()
            self.close = stack.pop_all().close

    @property
    def is_open(self) -> bool:
        return not self._closing and bool(self._client.status == "running")

    def threads(self) -> int:
        """Of all the workers together, as lately counted."""
        with self._counting, self._told_plainly():
            if time.monotonic() - self._counted > COUNT_SECONDS:
                with self._asked() as client:
                    self._threads = sum(client.nthreads(callback_timeout=LULL_SECONDS).values())
                self._counted = time.monotonic()
                if self._threads:
                    self._staffed = self._counted
            return self._threads

    def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        """On one worker. If that dies, Dask gives the call to another."""
        began, done = time.monotonic(), threading.Event()
        with self._told_plainly():
            future = self._open_client().submit(pickle.loads, _sealed(function, arguments), pure=False)
            future.add_done_callback(lambda _: done.set())
            while not done.wait(POLL_SECONDS):
                self._open_client()
                if not self.threads() and time.monotonic() - max(began, self._staffed) > LULL_SECONDS:
                    raise FoundYouError(f"the cluster at {self.address} has lost all its workers: {KEPT}")
            with self._asked():
                return future.result(timeout=LULL_SECONDS)

    def call_all(self, function: Callable[..., Any], *arguments: object) -> list[Any]:
        """On every worker that still answers."""
        with self._told_plainly():
            replies = self._client.run(pickle.loads, _sealed(function, arguments), on_error="return")
            if not (answers := [each for each in replies.values() if not isinstance(each, OSError)]):
                raise FoundYouError(f"no worker of {self.address} answers: open their ports to the scheduler")
            for answer in answers:
                if isinstance(answer, BaseException):
                    raise answer
            return answers

    def _connect(self) -> Any:
        try:
            return _Client(self.address, timeout=ANSWER_SECONDS, set_as_default=False)
        except Exception as error:  # sockets, TLS and Dask's settings each have errors of their own
            raise FoundYouError(
                f"cannot reach a Dask scheduler at {self.address}: check the address, that it runs, "
                f"and the TLS settings ({_first_line(error)})"
            ) from error

    def _await_worker(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=ANSWER_SECONDS)
        except TimeoutError as error:
            raise FoundYouError(f"the cluster has no workers: run `dask worker {self.address}`") from error

    def _disconnect(self) -> None:
        """Closing stops Dask's event loop: a thread that is asking just then would get no answer."""
        with self._quiet:
            self._closing = True
            self._quiet.wait_for(lambda: not self._asking, timeout=1)
        self._client.disconnect()

    @contextmanager
    def _asked(self) -> Iterator[Any]:
        with self._quiet:
            client = self._open_client()
            self._asking += 1
        try:
            yield client
        finally:
            with self._quiet:
                self._asking -= 1
                self._quiet.notify_all()

    def _open_client(self) -> Any:
        if not self.is_open:
            raise CancelledError
        return self._client

    @contextmanager
    def _told_plainly(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker as error:
            raise FoundYouError(f"one worker after another died: see their logs; {KEPT}") from error
        except ImportError as error:
            raise FoundYouError(
                f"a worker cannot run foundyou: install the same version there ({_first_line(error)})"
            ) from error
        except (OSError, CancelledError, ClosedClientError) as error:
            cause = f" ({_first_line(error)})" if self.is_open else ""
            raise FoundYouError(f"lost the cluster at {self.address}{cause}: {KEPT}") from error


def _sealed(function: Callable[..., Any], arguments: tuple[object, ...]) -> bytes:
    """Bytes whose unpickling is the call.

    So the scheduler imports nothing of ours, and on a worker that lacks it the call fails like any other.
    """

    class Call:
        def __reduce__(self) -> tuple[Callable[..., Any], tuple[object, ...]]:
            return function, arguments

    return pickle.dumps(Call())


def _first_line(error: BaseException) -> str:
    return str(error).partition("\n")[0] or type(error).__name__
