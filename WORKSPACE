workspace(name = "tensorflow_ragged_ext")

load("//pip_package:repositories.bzl", "local_icu", "local_tensorflow", "stub_default_rules")

stub_default_rules()

local_icu(name = "local_icu")

local_tensorflow(name = "local_tensorflow")
