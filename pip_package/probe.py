"""Prints how to compile against this interpreter's TensorFlow, as JSON, for CMake and Bazel."""

import json


def main() -> None:
    import tensorflow as tf

    flags = [flag for flag in tf.sysconfig.get_compile_flags() if flag.startswith("-D")]
    settings = {
        "version": tf.__version__,
        "include": tf.sysconfig.get_include(),
        "library": f"{tf.sysconfig.get_lib()}/libtensorflow_framework.so.2",
        "flags": " ".join(flags),
    }
    print(json.dumps(settings))


if __name__ == "__main__":
    main()
