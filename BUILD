# The Bazel build. CMakeLists.txt is its twin for pip, with the same globs and flags.

# TensorFlow's Abseil symbols are those of C++17.
COPTS = [
    "-std=c++17",
    "-fvisibility=hidden",
    "-DNDEBUG",
]

CORE_COPTS = COPTS + ["-O3"]

GLUE_COPTS = COPTS + ["-O2"]

# The only file that differs in a build with GPU kernels.
GPU_BUILD = "kernels/support/gpu_build.cc"

CORE_HEADERS = glob(["kernels/core/**/*.h"])

# Each op family is compiled once for each back end. See kernels/core/target.h.
UNIT = "kernels/core/unit.cc"

FAMILIES = [
    header.split("/")[-1].removesuffix(".h")
    for header in glob(["kernels/core/ragged/*.h"])
]

CPU_UNITS = {
    family + "_" + target: [
        "RX_FAMILY=" + family,
        "RX_TARGET=" + target,
    ]
    for family in FAMILIES
    for target in ("baseline", "avx2", "avx512")
}

GLUE_FOLDERS = {
    source.rpartition("/")[0]: None
    for source in glob(
        [
            "kernels/*/*.cc",
            "ops/*/*.cc",
        ],
        exclude = ["kernels/core/*"],
    )
}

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
    srcs = glob(
        ["kernels/core/*.cc"],
        exclude = [UNIT],
    ),
    hdrs = CORE_HEADERS,
    copts = CORE_COPTS,
    linkopts = ["-pthread"],
)

[cc_library(
    name = name,
    srcs = [UNIT],
    copts = CORE_COPTS,
    local_defines = defines,
    deps = [":core_base"],
    alwayslink = True,
) for name, defines in CPU_UNITS.items()]

cc_library(
    name = "ragged_core",
    deps = [":core_base"] + CPU_UNITS.keys(),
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

# TensorFlow's headers take longer to compile than any one file of glue, so files share a batch.
[genrule(
    name = "batch_" + folder,
    outs = [folder + "_batch.cc"],
    cmd = "printf '#include \"%s\"\\n' {} >$@".format(" ".join(glob(
        [folder + "/*.cc"],
        exclude = [GPU_BUILD],
    ))),
) for folder in GLUE_FOLDERS]

cc_library(
    name = "glue",
    srcs = [folder + "_batch.cc" for folder in GLUE_FOLDERS],
    hdrs = glob([
        "kernels/*/*.h",
        "ops/*/*.h",
    ]),
    copts = GLUE_COPTS,
    textual_hdrs = glob([folder + "/*.cc" for folder in GLUE_FOLDERS]),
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
    srcs = [GPU_BUILD],
    copts = GLUE_COPTS,
    visibility = ["//visibility:public"],
    deps = [":glue"],
    alwayslink = True,
)

GPU_UNITS = {family: UNIT for family in FAMILIES} | {"cub": "kernels/core/cuda/cub.cu"}

[genrule(
    name = name + "_gpu",
    srcs = [source] + CORE_HEADERS,
    outs = [name + "_gpu.pic.o"],
    cmd = "$(location @local_tensorflow//:nvcc) -I. -DRX_FAMILY={} -DRX_TARGET=gpu -x cu -c $(location {}) -o $@".format(name, source),
    tags = ["manual"],
    tools = ["@local_tensorflow//:nvcc"],
) for name, source in GPU_UNITS.items()]

cc_library(
    name = "ops_with_cuda",
    srcs = [GPU_BUILD] + [name + "_gpu.pic.o" for name in GPU_UNITS],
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
            "ops/**",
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
