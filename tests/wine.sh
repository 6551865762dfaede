#!/usr/bin/env bash
# Runs the guide's commands with Windows Python and the Windows wheels, under Wine. This is not Windows itself.
# Needs micromamba, and Debian's wine, wine64 and gcc-mingw-w64-x86-64-win32.
# The folder (about 5 GB) keeps Python and the models for the next run.
set -euo pipefail
checkout=$PWD
work=$(realpath -m "${1:-build/wine}")
python=$work/python
mkdir -p "$work/home"

export WINEPREFIX=$work/prefix WINEDEBUG=-all WINEPATH="Z:$python;Z:$python/Library/bin"
# NumPy crashes in Wine's own C runtime, and torch's exceptions in its C++ runtime.
export WINEDLLOVERRIDES="ucrtbase,vcruntime140,vcruntime140_1,msvcp140=n,b;mscoree,mshtml="
export KMP_AFFINITY=disabled # or torch stops in OpenMP

wine() {
    # Python needs pipes for its streams. With the true HOME, Wine would link Pictures to the user's own.
    true | env -u XDG_CONFIG_HOME HOME="$work/home" "${WINE:-/usr/lib/wine/wine64}" "$@" 2>&1 | cat
}

foundyou() {
    echo "> foundyou $*" >&2
    wine "$python/python.exe" -m foundyou_cli "$@" | tee "$work/output"
}

if [ ! -f "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" ]; then
    wine winecfg -v win10
    # Every Rust extension imports this function, which Wine 8 lacks.
    x86_64-w64-mingw32-gcc -shared -x c - -ladvapi32 \
        -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" <<'C'
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) { return RtlGenRandom(data, size); }
C
fi
[ -f "$python/python.exe" ] ||
    micromamba create --quiet --yes --prefix "$python" --platform win-64 --channel conda-forge python=3.14
rm -f "$python/DLLs/_wmi.pyd" # it calls a function that Wine 8 lacks, and `platform` can do without it
"${UV:-uv}" pip install --quiet --python-platform x86_64-pc-windows-msvc --python-version 3.14 --link-mode copy \
    --target "$python/Lib/site-packages" --upgrade --reinstall-package foundyou-cli "$checkout"

# The downloads come from this system's cache, without its symbolic links.
.venv/bin/python - "$work/downloads/hub" <<'P'
import shutil, sys
from pathlib import Path
from foundyou_cli.models.hub import IN_DAILY_USE

for file in IN_DAILY_USE:
    source = file.fetch()
    copy = Path(sys.argv[1], *source.parts[-4:])
    if not copy.exists():
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, copy)
P
export HF_HOME=Z:$work/downloads HF_HUB_OFFLINE=1
unset "${!FOUNDYOU_@}" HF_HUB_CACHE

home=$WINEPREFIX/drive_c/users/$(id -un)
rm -rf "$work/demo" "$home"/{Pictures,Chelsea,things.zip,masks,library}
.venv/bin/python -m examples.demo_photos "$work/demo"
mkdir "$home/Pictures"
cp "$work/demo/photos/chelsea.jpg" "$home/Pictures/sofa.jpg"
cp "$work/demo/photos/cat-and-cup.jpg" "$home/Pictures/garden.jpg"
cp "$work/demo/photos/rocket.jpg" "$home/Pictures/street.jpg"
# A name outside the code page, and the decoders that are not Pillow's.
.venv/bin/python - "$home/Pictures" <<'P'
import sys
from pathlib import Path
import imagecodecs, pillow_heif
from PIL import Image
from skimage import data

pillow_heif.from_pillow(Image.fromarray(data.astronaut())).save(Path(sys.argv[1], "Łódź.heic"))
Path(sys.argv[1], "写真.jxl").write_bytes(imagecodecs.jpegxl_encode(data.coffee()))
P
export FOUNDYOU_LIBRARY='~/library' LC_ALL=C.UTF-8
cd "$work/demo"

# xargs splits each line into words and, like cmd, leaves ~ alone. A box stands in for the browser.
sed -n 's/ *#.*//; s/--pick/--box 0,0,90%,100%/; s/^foundyou //p' "$checkout/docs/guide.md" >"$work/guide"
while read -r line; do
    mapfile -t words < <(xargs -n 1 printf '%s\n' <<<"$line")
    foundyou "${words[@]}"
done <"$work/guide"
ls "$home"/{Chelsea/{sofa,garden}.jpg,Pictures/{sofa,garden}.jpg.xmp,things.zip}

foundyou search astronaut
grep -qF '\u0141' "$work/output"
foundyou index '~/pictures' --json
grep -qF '"added": 0, "unchanged": 5, "moved": 0, "removed": 0, "embedded": 0, "failed": 0' "$work/output"
foundyou segment '~/Pictures/sofa.jpg' '~/Pictures/g*.jpg' --out '~/masks'
ls "$home/masks/garden.mask.png"
foundyou find cup.jpg --box 75,15,482,390 --in photos --paths
[ "$(grep -c '\\photos\\.*\.jpg$' "$work/output")" = 3 ]
echo "All of it passed under Wine."
