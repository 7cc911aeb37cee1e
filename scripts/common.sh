# Installs what the scripts need, when it is missing. Source it from the repository's root.

TOOLS=$PWD/build/tools
# Debian keeps ICU's tools in sbin.
export PATH=$PWD/.venv/bin:$PATH:/usr/sbin
export TF_CPP_MIN_LOG_LEVEL=${TF_CPP_MIN_LOG_LEVEL:-2}
# Packages are installed uncompiled, so without bytecode each start of TensorFlow would take seconds more.
unset PYTHONDONTWRITEBYTECODE
# CMake and pip would choose different names for one compiler, and ccache would then share nothing.
export CXX=${CXX:-c++}
if command -v ccache >/dev/null; then
  # Python sets LC_CTYPE for the builds that it starts, which would count as a difference.
  export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_SLOPPINESS=locale
fi

# need_debian PACKAGE...: on other systems, the build says what is missing.
need_debian() {
  command -v apt-get >/dev/null || return 0
  local package missing=() sudo=()
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
      missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  echo "Installing ${missing[*]} with apt-get"
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y "${missing[@]}"
}

need_toolchain() {
  command -v "$CXX" >/dev/null || need_debian g++
  [ -n "${ICU_ROOT:-}" ] || need_debian libicu-dev
}

# need_python_group GROUP: installs one of pyproject.toml's dependency groups into .venv.
need_python_group() {
  local python
  python=python$(<.python-version)
  if [ ! -x ".venv/bin/$python" ]; then
    "${PYTHON:-$python}" -m venv --clear .venv
    hash -r
  fi
  [ ".venv/$1.installed" -nt pyproject.toml ] && return 0
  echo "Installing the Python packages of the group '$1' into .venv"
  python -m pip install --quiet --no-compile --group "$1"
  touch ".venv/$1.installed"
}

# need_pip NAME REQUIREMENT...: installs PyPI packages under $TOOLS/NAME.
need_pip() {
  local prefix=$TOOLS/$1
  shift
  [ -e "$prefix/installed" ] && return 0
  python -m pip install --quiet --upgrade --target "$prefix" "$@"
  touch "$prefix/installed"
}

# need_conda NAME PACKAGE...: installs conda-forge packages under $TOOLS/NAME.
need_conda() {
  local prefix=$TOOLS/$1 conda
  shift
  [ -e "$prefix/installed" ] && return 0
  if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "Install micromamba, mamba or conda: $* must come from conda-forge." >&2
    return 1
  fi
  echo "Installing $* from conda-forge"
  "$conda" create --quiet --yes --prefix "$prefix" --override-channels -c conda-forge "$@"
  touch "$prefix/installed"
}

# probe KEY: one of the settings that pip_package/probe.py finds.
probe() {
  [ build/probe.json -nt .venv/test.installed ] ||
    { mkdir -p build && RAGGED_EXT_CUDA=0 python pip_package/probe.py >build/probe.$$ && mv build/probe.$$ build/probe.json; }
  python -c "import json; print(json.load(open('build/probe.json'))['$1'])"
}

# build_library FOLDER [PREFIX]: builds, and puts the library in PREFIX/tensorflow_ragged_ext.
build_library() {
  cmake -S . -B "$1" -G Ninja -DPython_EXECUTABLE="$PWD/.venv/bin/python" --log-level=WARNING
  cmake --build "$1"
  cmake --install "$1" --prefix "${2:-$PWD}"
}

# copy_project FOLDER: makes a copy that tests can run in, without the library.
copy_project() {
  rm -rf "$1"
  mkdir -p "$1"
  cp -r tensorflow_ragged_ext ops pip_package tests examples benchmarks pyproject.toml "$1"
  rm -f "$1/tensorflow_ragged_ext/_ops.so"
}

# stage_library FOLDER: makes FOLDER/tree, a copy of the project with a library of its own.
stage_library() {
  copy_project "$1/tree"
  build_library "$1" "$PWD/$1/tree"
}

# with_asan COMMAND...: ASan must load before libstdc++ and find it there. Python and TensorFlow do
# not free at exit.
with_asan() {
  LD_PRELOAD="$("$CXX" -print-file-name=libasan.so) libstdc++.so.6" TF_ENABLE_ONEDNN_OPTS=0 \
    ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 "$@"
}
