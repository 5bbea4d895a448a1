# What the scripts share. Source it: it stops at the first error, and goes to the project's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

say() { printf '\n== %s\n' "$*" >&2; }

# quietly COMMAND...: shows what it printed only if it fails.
quietly() {
    local log
    log=$("$@" 2>&1) || {
        echo "$log" >&2
        return 1
    }
}

# need_packages NAME...: installs those Debian or Ubuntu packages that are missing.
need_packages() {
    if ! command -v dpkg-query >/dev/null; then
        say "This is not Debian or Ubuntu; assuming that it has the like of: $*"
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    say "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# What the build needs beside GCC and CMake, whose versions CMakeLists.txt checks.
need_libraries() {
    need_packages binutils libc6-dev ninja-build pkg-config libjson-c-dev libzstd-dev libdeflate-dev \
        libblosc-dev liblz4-dev libisal-dev libzip-dev libtiff-dev libpng-dev libjpeg-dev opencl-c-headers
}

# Python with its headers, and the environment .venv.
need_venv() {
    need_packages ca-certificates python3 python3-dev python3-venv
    local python=python3
    if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
        python=python3.11
        need_packages python3.11 python3.11-dev python3.11-venv
    fi
    [ -x .venv/bin/pip ] || "$python" -m venv .venv
}

# What the preset "dev" builds with.
need_everything() {
    need_libraries
    need_packages libcmocka-dev libdlpack-dev mandoc ocl-icd-libopencl1 pocl-opencl-icd
    need_venv
}

# need_python FILE: installs a requirements file into .venv, unless that has been done.
need_python() {
    local record=.venv/installed-${1//\//-}
    cmp -s "$1" "$record" && return
    say "Installing into .venv: $(grep -v '^#' "$1" | xargs)"
    .venv/bin/pip install -q -r "$1"
    cp "$1" "$record"
}

# [TARGET=NAME] build PRESET [CMAKE OPTION...]
build() {
    say "Building build/$1"
    quietly cmake --preset "$@"
    quietly cmake --build "build/$1" --target "${TARGET-all}"
}

# run_pytest PRESET [ARGUMENT...]
run_pytest() {
    TENVIEW_BUILD=$PWD/build/$1 PYTHONPATH=$PWD/build/$1/python .venv/bin/pytest "${@:2}"
}

# run_ctest PRESET [ARGUMENT...]
run_ctest() {
    ctest --test-dir "build/$1" --output-on-failure --no-tests=error -j "$(nproc)" "${@:2}"
}
