#!/bin/sh
# Tests and benchmarks an OpenCL device, from the folder that scripts/device makes: run [DEVICE]
set -eu
cd "$(dirname "$0")"
export LD_LIBRARY_PATH="$PWD${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export TENVIEW_TEST_DEVICE="${1-opencl}" TENVIEW_CACHE_DIR=

failed=0
for check in checks/*; do
    if output=$("$check" "$TENVIEW_TEST_DEVICE" 2>&1); then
        echo "passed $check"
    else
        printf '%s\nFAILED %s\n' "$output" "$check"
        failed=1
    fi
done
./device --device "$TENVIEW_TEST_DEVICE"
exit $failed
