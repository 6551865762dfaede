"""A child process for decoders, so that one that crashes or hangs costs one file and not the run."""

import faulthandler
import math
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any, Self

from foundyou_cli.errors import FoundYouError

START_SECONDS = 120.0  # for Python to start and import the function, on a cold disk
TICK_SECONDS = 0.1  # time-outs count ticks, so that a run paused with Ctrl-Z does not take a file for hung
# How a process ends by a fault in its own code, which the same file will meet again. The last is Windows'.
OWN_FAULTS = (-signal.SIGSEGV, -signal.SIGILL, -signal.SIGFPE, 0xC000_0005)


class WorkerDied(FoundYouError):
    """The child crashed, hung or was closed."""

    def __init__(self, reason: str, transient: bool = True) -> None:
        super().__init__(reason)
        self.reason = reason
        self.transient = transient  # a slow drive or a lack of memory may be the cause


class Isolated:
    """Runs calls one at a time in a child that starts on first use. Any thread may `close` it."""

    def __init__(self) -> None:
        self._child: _Child | None = None
        self._closed = False
        self._turn = threading.Lock()
        self._starting = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def call[Result](self, function: Callable[..., Result], *args: object, timeout: float) -> Result:
        """`function(*args)`, where the function is importable. Starting up is not part of `timeout`."""
        request = pickle.dumps((function, args, timeout), pickle.HIGHEST_PROTOCOL)
        with self._turn:
            child = self._living_child()
            try:
                child.send(request)
                child.receive(START_SECONDS)
                reply = child.receive(timeout)
            except BaseException:
                child.kill()  # its late reply must not answer the next call
                if self._closed:
                    raise WorkerDied("the decoder was stopped") from None
                raise
        error, result = pickle.loads(reply)
        if error is not None:
            raise error
        return result  # type: ignore[no-any-return]

    def close(self) -> None:
        """Kill the child at once. A call in progress, and any later one, raises `WorkerDied`."""
        with self._starting:
            self._closed = True
            if self._child:
                self._child.kill()

    def _living_child(self) -> _Child:
        with self._starting:
            if self._closed:
                raise WorkerDied("the decoder was stopped")
            if self._child and not self._child.alive:
                self._child.kill()
                self._child = None
            self._child = self._child or _Child()
            return self._child


class _Child:
    def __init__(self) -> None:
        # Not multiprocessing, which would run the user's script again. -P: nothing is imported from the
        # current folder, unless the parent would. The session of its own keeps Ctrl-C away while it starts.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={
                **os.environ,
                "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
                "OPENBLAS_NUM_THREADS": "1",
            },
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._requests = self._process.stdin
        self._replies = _listen(self._process.stdout, at_end=lambda: None)
        self._killed = False

    @property
    def alive(self) -> bool:
        return not self._killed and self._process.poll() is None

    def send(self, message: bytes) -> None:
        with suppress(OSError, ValueError):  # it is dead, which `receive` reports
            _send(self._requests, message)

    def receive(self, timeout: float) -> bytes:
        for _ in range(math.ceil(timeout / TICK_SECONDS)):
            with suppress(Empty):
                message = self._replies.get(timeout=TICK_SECONDS)
                if message is not None:
                    return message
                code = self._process.wait()
                cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
                raise WorkerDied(f"the decoder crashed ({cause})", transient=code not in OWN_FAULTS)
        raise WorkerDied(f"the decoder gave no answer in {timeout:g} s")

    def kill(self) -> None:
        self._killed = True
        self._process.kill()
        with suppress(subprocess.TimeoutExpired):  # stuck in a read from a dead drive
            self._process.wait(0.2)
        with suppress(OSError):
            self._requests.close()


def _send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(8))
    pipe.write(message)
    pipe.flush()


def _listen(pipe: IO[bytes], at_end: Callable[[], object]) -> SimpleQueue[bytes | None]:
    """The messages from `pipe` as they arrive, and then None."""
    messages: SimpleQueue[bytes | None] = SimpleQueue()

    def relay() -> None:
        with pipe:
            while len(header := pipe.read(8)) == 8:
                message = pipe.read(length := int.from_bytes(header))
                if len(message) < length:
                    break
                messages.put(message)
        messages.put(None)
        at_end()

    threading.Thread(target=relay, daemon=True).start()
    return messages


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a decoder prints must not get among the replies
    pipe = os.fdopen(os.dup(0), "rb")
    # On Windows, loading NumPy's DLLs touches descriptor 0, and waits for any read of it (numpy#24290).
    with Path(os.devnull).open("rb") as null:
        os.dup2(null.fileno(), 0)
    requests = _listen(pipe, at_end=lambda: os._exit(0))  # the parent is gone
    while (request := requests.get()) is not None:
        _send(replies, _answer(request, started=lambda: _send(replies, b"")))


def _answer(request: bytes, started: Callable[[], None]) -> bytes:
    try:
        try:
            function, args, timeout = pickle.loads(request)
        finally:
            started()
        # This watchdog needs no GIL, so it also ends an orphan that hangs in C.
        faulthandler.dump_traceback_later(2 * timeout + 1, exit=True)
        return pickle.dumps((None, function(*args)), pickle.HIGHEST_PROTOCOL)
    except Exception as error:
        error.add_note(f"In the child process:\n{traceback.format_exc()}")
        return pickle.dumps((_portable(error), None))
    finally:
        faulthandler.cancel_dump_traceback_later()


def _portable(error: Exception) -> Any:
    try:
        return pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(repr(error))


if __name__ == "__main__":
    _serve()
