#!/usr/bin/env bash
# Installs as a new user does, and runs the three main commands on the demo's photos.
#
#   tests/installed.sh [REQUIREMENT]    such as git+file://$PWD; by default a wheel of this checkout
#
# UV_PYTHON picks the Python. The versions are the newest that resolve, unless UV_CONSTRAINT names others.
set -euo pipefail
uv=${UV:-uv}
own=$PWD/.venv/bin/python  # it only makes the photos and reads the results
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$own" -m examples.demo_photos "$work"
[ $# -gt 0 ] || "$uv" build --quiet --wheel --out-dir "$work"
cd "$work"
unset PYTHONPATH "${!FOUNDYOU_@}"
export UV_TOOL_DIR=$work/tools UV_TOOL_BIN_DIR=$work/bin PATH=$work/bin:$PATH
export FOUNDYOU_LIBRARY=$work/library FOUNDYOU_MODELS=$work/models
"$uv" tool install --quiet --refresh "${1:-$(ls ./*.whl)}"
tools/foundyou-cli/bin/python --version
"$uv" pip freeze --quiet --python tools/foundyou-cli | grep -E '^(torch|openvino|pillow|numpy)=='

foundyou index photos
foundyou find cup.jpg --box 75,15,482,390 --overlays found --report report.html --json >found.jsonl
foundyou segment cup.jpg photos/portrait.jpg --box 75,15,482,390 --out outlined

"$own" - <<'PYTHON'
import json
from pathlib import Path

from PIL import Image

results = map(json.loads, Path("found.jsonl").read_text().splitlines())
matches = {Path(result["path"]).stem for result in results if result["verdict"] == "match"}
assert matches == {"cat-and-cup", "launch", "portrait"}, matches
assert Path("found/cat-and-cup.overlay.jpg").exists() and "launch.jpg" in Path("report.html").read_text()
box = Image.open("outlined/portrait.mask.png").getbbox()
assert max(abs(edge - pasted) for edge, pasted in zip(box, (11, 341, 159, 479))) <= 8, box
print("The clean install finds and outlines the cup.")
PYTHON
