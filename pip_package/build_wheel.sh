#!/usr/bin/env bash
# Writes an sdist and a manylinux wheel to dist/, installing the tools that this needs.
set -euo pipefail
cd "${BUILD_WORKSPACE_DIRECTORY:-$(dirname "$0")/..}"
source scripts/common.sh

need_toolchain
need_python_group wheel
if [ -z "${ICU_ROOT:-}" ]; then
  need_conda icu 'icu=78'
  ICU_ROOT=$TOOLS/icu
fi
python -m pip_package.build_wheel --icu "$ICU_ROOT" "$@"
