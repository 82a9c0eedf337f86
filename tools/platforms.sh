#!/bin/bash
# Runs somlab on another platform's Python, emulated on x86-64 Linux. CONTRIBUTING.md says what this needs.
#
#   tools/platforms.sh windows|arm            install this tree, then run the demo, the search and the readers
#   tools/platforms.sh windows|arm ARGS...    install this tree, then run python ARGS in a copy of the tests
set -euo pipefail

project=$(realpath "$(dirname "$0")/..")
platform=${1:?give windows or arm}
shift
work=$(realpath -m "${PLATFORMS_FOLDER:-$project/build/platforms}/$platform")
export SOMLAB_REFERENCE_DATA=${SOMLAB_REFERENCE_DATA:-$project/../shared/data}
export NUMBA_CACHE_DIR=$work/kernels # outlives each install

case $platform in
windows)
    conda_platform=win-64
    wheels=(--platform win_amd64 colorama tzdata) # pip reads the markers as Linux, so Windows' own needs are named
    export WINEPREFIX=$work/wine WINEDEBUG=-all WINEPATH="Z:$work/python/Library/bin"
    export WINEDLLOVERRIDES="ucrtbase,msvcp140,vcruntime140,vcruntime140_1=n,b;winedbg.exe=d"
    emulated() { PYTHONPATH="Z:$work/somlab;Z:$work/packages" wine "$work/python/python.exe" "$@" </dev/null 2>&1 | cat; }
    prepare() {
        wine reg add 'HKCU\Software\Wine' /v Version /d win10 /f
        # Wine 8 crashes in the WMI query of Python's platform module, and lacks the random numbers that Rust asks for.
        rm "$work/python/DLLs/_wmi.pyd"
        x86_64-w64-mingw32-gcc -shared -o "$work/python/bcryptprimitives.dll" -x c - -ladvapi32 <<'END'
unsigned char SystemFunction036(void *, unsigned long);
__declspec(dllexport) int ProcessPrng(void *bytes, unsigned long long count) { return SystemFunction036(bytes, count); }
END
    }
    ;;
arm)
    conda_platform=linux-aarch64
    wheels=(--platform manylinux_2_28_aarch64 --platform manylinux_2_27_aarch64 --platform manylinux2014_aarch64)
    emulated() {
        PYTHONPATH=$work/somlab:$work/packages \
            qemu-aarch64 -L /usr/aarch64-linux-gnu -cpu neoverse-n1 "$work/python/bin/python3.12" "$@"
    }
    prepare() { :; }
    ;;
*)
    echo "Unknown platform $platform: give windows or arm." >&2
    exit 2
    ;;
esac

rm -rf "$work"/{wheel,somlab,run}
mkdir -p "$work/run"
python3 -m pip wheel --quiet --no-deps --wheel-dir "$work/wheel" "$project"
wheel=$(echo "$work"/wheel/*.whl)
install=(python3 -m pip install --quiet --no-compile)
if [[ ! -e $work/ready ]]; then
    rm -rf "$work"/{python,packages}
    micromamba create --quiet --yes --prefix "$work/python" --platform $conda_platform -c conda-forge python=3.12
    "${install[@]}" --target "$work/packages" --python-version 3.12 --only-binary :all: "${wheels[@]}" \
        "${wheel}[xarray]" pytest hypothesis openpyxl polars xlwt defusedxml
    "${install[@]}" --target "$work/packages" --no-deps --upgrade odfpy flowio # pure Python
    rm -r "$work/packages/somlab"
    prepare
    touch "$work/ready"
fi
"${install[@]}" --target "$work/somlab" --no-deps "$wheel"

cp -r "$project/tests" "$project/pyproject.toml" "$work/run"
cd "$work/run"
if (($#)); then
    emulated "$@"
else
    emulated -c "from somlab.cli.main import main; main()" demo --no-browser
    emulated -m pytest -q tests/backends/cpu/test_search.py -k "euclidean or braycurtis"
    emulated -m pytest -q tests/tables tests/cli/test_windows.py
fi
