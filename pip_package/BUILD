exports_files([
    "exports.lds",
    "stamp.cc",
])

filegroup(
    name = "python_sources",
    srcs = glob(["*.py"]),
    visibility = ["//:__pkg__"],
)

# `bazel run //pip_package:build_wheel` writes an sdist and a manylinux wheel to dist/.
sh_binary(
    name = "build_wheel",
    srcs = ["build_wheel.sh"],
)
