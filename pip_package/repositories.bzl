"""Repositories made from what is installed on this machine, so that Bazel downloads nothing."""

def _script(ctx, name, command):
    ctx.file(name, '#!/bin/sh\nexec {} "$@"\n'.format(command))

def _python(ctx):
    if ctx.getenv("PYTHON_BIN_PATH"):
        return ctx.getenv("PYTHON_BIN_PATH")
    venv = ctx.workspace_root.get_child(".venv/bin/python")
    ctx.watch(venv)
    return str(venv if venv.exists else ctx.which("python3"))

def _local_tensorflow(ctx):
    python = _python(ctx)
    probe = ctx.path(Label("//pip_package:probe.py"))
    ctx.watch(probe)
    result = ctx.execute([python, probe])
    if result.return_code:
        fail(result.stderr)
    settings = json.decode(result.stdout)
    ctx.watch(settings["tensorflow_include"] + "/tensorflow/core/public/release_version.h")
    ctx.symlink(settings["tensorflow_include"], "include")
    ctx.symlink(settings["tensorflow_library"], "libtensorflow_framework.so.2")
    _script(ctx, "python", "'{}'".format(python))
    _script(ctx, "nvcc", "'{}' {}".format(settings["nvcc"] or "false", settings["nvcc_flags"]))
    if settings["nvcc"]:
        ctx.symlink(settings["cuda_runtime"], "libcudart_static.a")
    ctx.template("BUILD", Label("//pip_package:tensorflow.BUILD"), {
        "%{cuda_mode}": "linux" if settings["nvcc"] else "none",
        "%{defines}": settings["tensorflow_defines"],
        "%{version}": settings["tensorflow_version"],
    }, executable = False)

local_tensorflow = repository_rule(
    doc = "The TensorFlow and CUDA that probe.py finds.",
    implementation = _local_tensorflow,
    environ = ["RAGGED_EXT_CUDA", "RAGGED_EXT_CUDA_ARCHS"],
    configure = True,
)

def _local_icu(ctx):
    root = ctx.getenv("ICU_ROOT")
    headers = ctx.path((root or "/usr") + "/include/unicode")
    if not headers.exists:
        fail("ICU was not found. Run `sudo apt-get install libicu-dev`, or set ICU_ROOT.")
    ctx.symlink(headers, "include/unicode")
    search = ["-L{}/lib".format(root), "-Wl,-rpath,{}/lib".format(root)] if root else []
    ctx.file("BUILD", """cc_library(
    name = "icu",
    hdrs = glob(["include/unicode/*.h"]),
    includes = ["include"],
    linkopts = {},
    visibility = ["//visibility:public"],
)""".format(search + ["-licuuc", "-licudata"]))

local_icu = repository_rule(
    doc = "The system's ICU, or the one under ICU_ROOT.",
    implementation = _local_icu,
    configure = True,
)

def _stub(ctx):
    for path, text in ({"BUILD": ""} | ctx.attr.files).items():
        ctx.file(path, text)

_stub_repository = repository_rule(implementation = _stub, attrs = {"files": attr.string_dict()})

def _macros(names, body):
    return "".join(["def {}(**kwargs):\n    {}\n".format(name, body.format(name)) for name in names])

# buildifier: disable=unnamed-macro
def stub_default_rules():
    """Stands in for the rule sets that Bazel's own tools load but this build never uses."""
    _stub_repository(name = "rules_cc", files = {
        "cc/BUILD": "",
        "cc/defs.bzl": _macros(
            ["cc_library", "cc_toolchain", "cc_toolchain_suite"],
            "native.{}(**kwargs)",
        ),
    })
    _stub_repository(name = "bazel_skylib", files = {
        "bzl_library.bzl": _macros(["bzl_library"], "pass"),
    })
    _stub_repository(name = "rules_python", files = {
        "python/BUILD": """alias(
    name = "toolchain_type",
    actual = "@bazel_tools//tools/python:toolchain_type",
    visibility = ["//visibility:public"],
)""",
        "python/defs.bzl": _macros(["py_binary", "py_test", "py_runtime_pair"], "pass"),
    })
