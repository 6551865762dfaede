"""`sync` under `kill -9`. A cheap stand-in for the search keeps the runs mostly storage. Linux and macOS.

    python -m benchmarks.sync_crash [--kills 300] [--seed 0]

Between the runs, photos are added, rated, copied and moved, and things are renamed, merged, deleted and
answered for. After each kill every sidecar must be whole, with all that the user put in it. After every
third, an unbroken `sync` must find all answers, leave no temporary file, and give the albums and sidecars of
a fresh start.
"""

import argparse
import os
import random
import signal
import sys
import tempfile
import threading
import traceback
from collections import Counter
from itertools import count
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"  # FAISS's threads would not survive a fork

from tests.keeping.household import Household

KILLS_PER_HOUSEHOLD = 9
WRITES = {"os.rename", "os.link", "os.symlink", "os.remove", "os.utime", "os.chmod"}  # as audit events


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def victim(household, blow, chance):
    """Killed by a timer, or at a step of writing an album or a sidecar, which a timer would seldom hit."""
    steps, fatal = count(), chance.randrange(16)

    def watch(event, arguments):
        is_write = event in WRITES or (event == "open" and ".foundyou-" in str(arguments[0]))
        if (
            is_write
            and not str(arguments[0]).startswith(str(household.library.folder))
            and next(steps) == fatal
        ):
            die()

    if blow == "timed":
        threading.Timer(chance.uniform(0, 0.15), die).start()
    else:
        sys.addaudithook(watch)
    household.library.sync()


def was_killed(household, blow, seed):
    household.library.store.close()  # no connection may cross a fork
    if not (child := os.fork()):
        try:
            victim(household, blow, random.Random(seed))
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return status != 0


def run(kills, seed=0):
    """How often each blow fell. A run that ends before its blow does not count."""
    chance, outcomes = random.Random(seed), Counter()
    while (done := outcomes["timed"] + outcomes["in a write"]) < kills:
        with tempfile.TemporaryDirectory() as work:
            household = Household(Path(work).resolve() / "home", chance)
            for number in range(1, min(KILLS_PER_HOUSEHOLD, kills - done) + 1):
                blow = chance.choice(["timed", "in a write"])
                while True:
                    household.live(steps=2)
                    for act in (household.add_photo, household.move, household.rate):
                        act()
                    if was_killed(household, blow, chance.random()):
                        break
                outcomes[blow] += 1
                outcomes["left a temporary file"] += any(household.home.rglob("*.tmp"))
                household.check_sidecars_are_whole()
                if number % 3 == 0 or number + done == kills:
                    assert not [
                        each for each in household.library.sync().changes if isinstance(each, Exception)
                    ]
                    household.check_nothing_is_lost()
                    household.check_against_a_fresh_start(household.home.with_name("afresh"))
            household.library.close()
        print(dict(outcomes), file=sys.stderr, flush=True)
    return outcomes


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print("nothing lost:", dict(run(arguments.kills, arguments.seed)))


if __name__ == "__main__":
    main()
