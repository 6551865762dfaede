import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
import torch

from foundyou_cli import FoundYouError
from foundyou_cli.models import hub
from foundyou_cli.models.torch_runtime import TorchRuntime
from foundyou_cli.models.weights import SAM_2_0


def runtime_that_fits(rows):
    def stage(batch, shared):
        if len(batch) > rows:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return (batch + shared,)

    runtime = TorchRuntime("cpu")
    runtime.batch_size, runtime._stages["image"] = 32, {"image": stage}
    return runtime


def test_a_batch_that_does_not_fit_is_halved():
    runtime = runtime_that_fits(5)
    (result,) = runtime.run("image", "image", np.arange(21), np.array([100]))
    assert result.tolist() == list(range(100, 121)) and runtime.batch_size == 5


def test_a_device_without_room_for_one_picture_says_so():
    with pytest.raises(FoundYouError, match="out of memory"):
        runtime_that_fits(0).run("image", "image", np.arange(4), np.array([1]))


def test_a_search_imports_neither_torch_nor_telemetry(demo, demo_library):
    script = (
        "import sys, foundyou_cli as f\n"
        f"assert f.Library(device='cpu').find({str(demo.photos / 'coins.jpg')!r}, top_k=1).run().results\n"
        "print(*(name for name, module in sys.modules.items() if module))"
    )
    modules = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "openvino" in modules and not modules & {"torch", "open_clip", "sam2", "openvino_telemetry"}


def test_a_gpu_runtime_imports_torch_only_to_run():
    script = (
        "import sys; from foundyou_cli.models.engine import Models\n"
        "models = Models('torch'); models.batch_size, models.foundyou, models.siglip, models.fingerprint\n"
        "print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_every_download_is_pinned_to_a_commit():
    assert all(re.fullmatch("[0-9a-f]{40}", file.revision) for file in (*hub.IN_DAILY_USE, SAM_2_0.file))


def test_a_failed_download_is_one_clear_line(demo, tmp_path):
    empty = {"HF_HUB_CACHE": str(tmp_path), "FOUNDYOU_MODELS": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-m", "foundyou_cli", "index", demo.photos]
    run = subprocess.run(command, env=os.environ | empty, capture_output=True, text=True)
    announcement, complaint = run.stderr.splitlines()
    assert run.returncode == 2 and "1,501 MB" in announcement and "check the connection" in complaint


def test_a_mirror_is_asked_however_long_its_timeout(tmp_path):
    asked = []

    class Mirror(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        threading.Thread(target=server.serve_forever).start()
        setup = {
            "HF_ENDPOINT": f"http://localhost:{server.server_port}",
            "HF_HUB_ETAG_TIMEOUT": "1500000000",
            "HF_HUB_CACHE": str(tmp_path),
            "HF_HUB_OFFLINE": "0",
        }
        script = "from foundyou_cli.models import hub; hub.DETR.fetch()"
        subprocess.run([sys.executable, "-c", script], env=os.environ | setup, capture_output=True)
        server.shutdown()
    assert any(hub.DETR.revision in path for path in asked)
