import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from foundyou_cli.errors import UnreadablePhoto
from foundyou_cli.photos.decode import decode
from foundyou_cli.photos.isolation import Isolated, WorkerDied


@pytest.fixture
def child():
    with Isolated() as child:
        yield child


def test_results_and_errors_cross_and_the_child_stays(child, tmp_path):
    pid = child.call(os.getpid, timeout=30)
    assert child.call(bytes.upper, b"a" * 10**7, timeout=30) == b"A" * 10**7
    with pytest.raises(UnreadablePhoto) as caught:
        child.call(decode, tmp_path / "gone.jpg", timeout=30)
    assert caught.value.path == tmp_path / "gone.jpg"
    with pytest.raises(TypeError, match="pickle"):
        child.call(threading.Lock, timeout=30)
    assert child.call(os.getpid, timeout=30) == pid != os.getpid()


@pytest.mark.parametrize(
    ("call", "timeout", "reason", "transient"),
    [
        ((signal.raise_signal, signal.SIGKILL), 30, "crashed", True),  # as when memory runs out
        ((signal.raise_signal, signal.SIGSEGV), 30, "crashed", False),
        ((os._exit, 3), 30, "exit status 3", True),
        ((time.sleep, 600), 0.2, "no answer in 0.2 s", True),
    ],
)
def test_a_crash_or_a_hang_costs_one_call(child, call, timeout, reason, transient):
    with pytest.raises(WorkerDied, match=reason) as caught:
        child.call(*call, timeout=timeout)
    assert caught.value.transient == transient
    assert child.call(abs, -1, timeout=30) == 1


def test_noise_and_ctrl_c_do_nothing(child, capfd):
    for stream in (1, 2):
        assert child.call(os.write, stream, b"noise", timeout=30) == 5
    assert child.call(signal.raise_signal, signal.SIGINT, timeout=30) is None
    assert capfd.readouterr() == ("", "")


def test_standard_input_is_not_the_pipe_that_the_child_waits_on(child):
    assert os.path.samestat(child.call(os.fstat, 0, timeout=30), Path(os.devnull).stat())


def test_close_ends_a_call_in_progress_and_starts_no_other(child):
    pid = child.call(os.getpid, timeout=30)
    threading.Timer(0.1, child.close).start()
    for _ in range(2):
        with pytest.raises(WorkerDied, match="stopped"):
            child.call(time.sleep, 600, timeout=600)
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


@pytest.mark.parametrize(
    ("work", "timeout"), [("time.sleep(600)", 600), ("re.match('(a*)*b', 'a' * 99)", 0.5)]
)
def test_the_child_of_an_unguarded_script_ends_with_it(tmp_path, work, timeout):
    """The second kind of work holds the GIL. The pipe closes only when the child has gone."""
    os.mkfifo(tmp_path / "alive")
    (tmp_path / "script").mkdir()
    (tmp_path / "pickle.py").write_text("raise SystemExit")  # in the current folder: must not be imported
    (tmp_path / "script/job.py").write_text(
        f"import os, re, time\ndef run():\n pipe = open('alive', 'w'); os.kill(os.getppid(), 9); {work}"
    )
    (tmp_path / "script/main.py").write_text(
        "import job\nfrom foundyou_cli.photos.isolation import Isolated\n"
        f"Isolated().call(job.run, timeout={timeout})"
    )
    with subprocess.Popen([sys.executable, "script/main.py"], cwd=tmp_path) as parent:
        assert subprocess.run(["cat", tmp_path / "alive"], timeout=60).returncode == 0
    assert parent.returncode == -signal.SIGKILL
