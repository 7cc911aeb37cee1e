#!/bin/sh
# Runs pytest among Bazel's runfiles. The argument is the Python to use.
exec "$1" -m pytest -q -p no:cacheprovider -k "${TESTBRIDGE_TEST_ONLY:-}"
