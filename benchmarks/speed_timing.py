"""Times a call, or a whole command on a terminal with the memory of all its processes. Linux only."""

import os
import pty
import re
import subprocess
import termios
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil

SAMPLE_SECONDS = 0.02
SAMPLES_PER_LISTING = 20  # listing a process's children reads all of /proc
ESCAPE_CODES = re.compile(rb"\x1b\[[0-9;?]*[A-Za-z]|\x1b\].*?\x1b\\")
MATCH_ROW = re.compile(r"match +\d\.\d\d")


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float  # at the peak, without the pages of mapped files
    first_match: float | None  # seconds until one was on the screen
    screen: str

    def number(self, pattern):
        """The last that the screen shows."""
        return float(re.findall(pattern, self.screen)[-1].replace(",", ""))


def seconds_taken(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def timed(*command, folder=None, statuses=(0,), **variables):
    environment = {
        **{name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"},
        "HF_HUB_OFFLINE": "1",
        "TERM": "xterm-256color",
        **{name: str(value) for name, value in variables.items()},
    }
    command = list(map(str, command))
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (40, 160))
    start = time.perf_counter()
    process = psutil.Popen(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=theirs, stderr=theirs
    )
    os.close(theirs)
    samples, ended = [0], threading.Event()
    threading.Thread(target=_sample, args=(process, samples, ended), daemon=True).start()
    output, first_match = b"", None
    with suppress(OSError):  # how a terminal says that its other end has closed
        while chunk := os.read(ours, 1 << 16):
            output += chunk
            if first_match is None and MATCH_ROW.search(_text(output[-len(chunk) - 100 :])):
                first_match = time.perf_counter() - start
    status, seconds = process.wait(), time.perf_counter() - start
    ended.set()
    os.close(ours)
    if status not in statuses:
        raise SystemExit(f"{' '.join(command)} ended with status {status}:\n{_text(output)[-2000:]}")
    return Run(seconds, max(samples) / 1e6, first_match, _text(output))


def _text(output):
    return ESCAPE_CODES.sub(b"", output).decode(errors="replace")


def _sample(process, samples, ended):
    family = [process]
    while not ended.wait(SAMPLE_SECONDS):
        if len(samples) % SAMPLES_PER_LISTING == 0:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
        samples.append(sum(map(_own_bytes, family)))


def _own_bytes(process):
    try:
        memory = process.memory_info()
    except psutil.Error:
        return 0
    return memory.rss - memory.shared
