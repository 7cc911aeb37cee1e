"""Checks an installed manylinux wheel. scripts/check_wheel runs it outside the checkout."""

import importlib.metadata
import sys
from pathlib import Path

import tensorflow_ragged_ext as rx

assert Path(rx.__file__).is_relative_to(sys.prefix)
shipped = {file.name for file in importlib.metadata.files("tensorflow_ragged_ext")}
assert {"py.typed", "LICENSE", "ICU.txt", "NOTICE.txt"} <= shipped

loaded = {line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines()}
bundled = [path for path in loaded if "tensorflow_ragged_ext.libs/libicu" in path]
assert len(bundled) == 2, loaded
assert int(rx.UNICODE_VERSION.split(".")[0]) >= 16

# Each form and property reads different ICU data, which the wheel must have kept.
text = "Éﬁ"
for form, expected in {
    "NFC": text,
    "NFD": "E\u0301ﬁ",
    "NFKC": "Éfi",
    "NFKD": "E\u0301fi",
    "NFKC_CF": "éfi",
}.items():
    assert rx.normalize_utf8(text, form).numpy().decode() == expected
assert rx.normalize_utf8(text, strip_accents=True).numpy() == b"Efi"
assert rx.split_with_offsets(["a\u3000b"])[0].to_list() == [[b"a", b"b"]]
print(f"The wheel works, with Unicode {rx.UNICODE_VERSION}.")
