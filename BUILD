# The Bazel build. CMakeLists.txt is its twin for pip, with the same globs and flags.

# TensorFlow's Abseil symbols are those of C++17.
COPTS = [
    "-std=c++17",
    "-fvisibility=hidden",
    "-DNDEBUG",
]

CORE_COPTS = COPTS + ["-O3"]

GLUE_COPTS = COPTS + ["-O2"]

# The only files that differ in a build with GPU kernels.
DEVICE_SOURCES = [
    "kernels/support/call.cc",
    "kernels/support/devices.cc",
]

CORE_HEADERS = glob(["kernels/core/**/*.h"])

CUDA_HEADERS = glob([
    "kernels/cuda/*.cuh",
    "kernels/cuda/*.h",
])

CUDA_SOURCES = glob(["kernels/cuda/*.cu"])

# Another workspace, such as TensorFlow Serving's, points these at its own libraries.
label_flag(
    name = "tensorflow",
    build_setting_default = "@local_tensorflow//:framework",
)

label_flag(
    name = "icu",
    build_setting_default = "@local_icu//:icu",
)

cc_library(
    name = "core_base",
    srcs = ["kernels/core/isa.cc"],
    hdrs = CORE_HEADERS,
    copts = CORE_COPTS,
    linkopts = ["-pthread"],
)

cc_library(
    name = "ragged_core",
    srcs = glob(
        ["kernels/core/**/*.cc"],
        exclude = [
            "kernels/core/isa.cc",
            "kernels/core/text/**",
        ],
    ),
    copts = CORE_COPTS,
    deps = [":core_base"],
)

cc_library(
    name = "text_core",
    srcs = glob(["kernels/core/text/**/*.cc"]),
    copts = CORE_COPTS,
    deps = [
        ":core_base",
        ":icu",
    ],
)

cc_library(
    name = "glue",
    srcs = glob(
        [
            "kernels/*.cc",
            "ops/*.cc",
        ],
        exclude = DEVICE_SOURCES,
    ),
    hdrs = CUDA_HEADERS + glob([
        "kernels/*.h",
        "ops/*.h",
    ]),
    copts = GLUE_COPTS,
    deps = [
        ":ragged_core",
        ":tensorflow",
        ":text_core",
    ],
    alwayslink = True,
)

# Every op with its CPU kernels, for programs that link ops in, as TensorFlow Serving does.
cc_library(
    name = "ops",
    srcs = DEVICE_SOURCES,
    copts = GLUE_COPTS,
    visibility = ["//visibility:public"],
    deps = [":glue"],
    alwayslink = True,
)

[genrule(
    name = "compile_" + source,
    srcs = [source] + CORE_HEADERS + CUDA_HEADERS,
    outs = [source + ".pic.o"],
    cmd = "$(location @local_tensorflow//:nvcc) -I. -c $(location {}) -o $@".format(source),
    tags = ["manual"],
    tools = ["@local_tensorflow//:nvcc"],
) for source in CUDA_SOURCES]

cc_library(
    name = "ops_with_cuda",
    srcs = DEVICE_SOURCES + [source + ".pic.o" for source in CUDA_SOURCES],
    copts = GLUE_COPTS,
    local_defines = ["RAGGED_EXT_CUDA"],
    tags = ["manual"],
    # The runtime comes before TensorFlow's library, which exports cuda* symbols of its own.
    # buildifier: leave-alone
    deps = [
        "@local_tensorflow//:cuda_runtime",
        ":glue",
    ],
    alwayslink = True,
)

cc_binary(
    name = "tensorflow_ragged_ext/_ops.so",
    srcs = ["//pip_package:stamp.cc"],
    additional_linker_inputs = ["//pip_package:exports.lds"],
    copts = GLUE_COPTS,
    linkopts = [
        "-Wl,-z,defs",
        "-Wl,--version-script=$(location //pip_package:exports.lds)",
    ],
    linkshared = True,
    deps = select({
        "@local_tensorflow//:cuda": [":ops_with_cuda"],
        "//conditions:default": [":ops"],
    }),
)

[cc_test(
    name = source.removeprefix("tests/native/").removesuffix(".cc"),
    srcs = [source] + glob(["tests/native/*.h"]),
    copts = CORE_COPTS,
    tags = ["native"],
    deps = [":text_core" if source.startswith("tests/native/text_") else ":ragged_core"],
) for source in glob(["tests/native/*_test.cc"])]

test_suite(
    name = "native_tests",
    tags = ["native"],
)

cc_test(
    name = "static_link_test",
    size = "small",
    srcs = ["tests/serving/static_link_test.cc"],
    copts = GLUE_COPTS,
    deps = [":ops"],
)

# --test_filter takes pytest's -k expressions.
sh_test(
    name = "pytest",
    size = "large",
    srcs = ["tests/bazel_pytest.sh"],
    args = ["$(rootpath @local_tensorflow//:python)"],
    data = glob(
        [
            "*.md",
            "benchmarks/**",
            "docs/**",
            "examples/**",
            "kernels/**",
            "tensorflow_ragged_ext/**/*.py",
            "tests/**",
        ],
        exclude = ["**/__pycache__/**"],
    ) + [
        "pyproject.toml",
        ":tensorflow_ragged_ext/_ops.so",
        "//pip_package:python_sources",
        "@local_tensorflow//:python",
    ],
)
