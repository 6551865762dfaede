"""The Markdown table of `benchmarks.speed`, printed a row at a time."""

import os
import re
from pathlib import Path
from statistics import median

COLUMNS = ("", "foundyou", "Baseline", "Its time", "Ratio", "Target", "Peak memory")


def head():
    _row(*COLUMNS)
    _row(*["---"] * len(COLUMNS))


def faster(name, seconds, runs, baseline, theirs, target):
    ratio = theirs / seconds
    goal = _verdict(f"{target}x as fast", ratio >= target) if target else ""
    _row(name, _time(seconds), baseline, _time(theirs), f"{ratio:.2f}x as fast", goal, _peak(runs))


def within(name, runs, baseline, their_runs, target, seconds=None):
    """`seconds` stands for the runs' own time."""
    seconds, theirs = seconds or seconds_of(runs), seconds_of(their_runs)
    ratio = seconds / theirs
    goal = _verdict(f"within {target}x", ratio <= target)
    _row(name, _time(seconds), baseline, _time(theirs), f"{ratio:.2f}x as long", goal, _peak(runs))


def foot(megabytes, most, rclip):
    goal = _verdict(f"{most:,} MB", megabytes <= most)
    _row("Any command on the CPU", "", "", "", "", goal, f"{megabytes:,.0f} MB")
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or ["a processor"]
    print(f"\n{len(os.sched_getaffinity(0))} cores of {names[0]}; {rclip}.")


def seconds_of(runs):
    return median(run.seconds for run in runs)


def _peak(runs):
    return f"{max(run.megabytes for run in runs):,.0f} MB" if runs else ""


def _time(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def _verdict(target, met):
    return f"{target}: {'met' if met else 'missed'}"


def _row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)
