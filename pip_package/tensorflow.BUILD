package(default_visibility = ["//visibility:public"])

exports_files([
    "nvcc",
    "python",
])

cc_library(
    name = "framework",
    srcs = ["libtensorflow_framework.so.2"],
    hdrs = glob(["include/**"]),
    defines = "%{defines}".split(" ") + ["RAGGED_EXT_TENSORFLOW=%{version}"],
    includes = ["include"],
)

cc_library(
    name = "cuda_runtime",
    srcs = glob(
        ["*.a"],
        allow_empty = True,
    ),
    linkopts = [
        "-ldl",
        "-lrt",
    ],
)

# Matches where the probe chose to build the GPU kernels.
config_setting(
    name = "cuda",
    constraint_values = ["@platforms//os:%{cuda_mode}"],
)
