"""A scikit-build-core plugin that ties each wheel to the TensorFlow it is compiled against."""

from collections.abc import Mapping
from typing import Any

from pip_package import probe

_ANY_TENSORFLOW = [probe.TENSORFLOW_REQUIREMENT, probe.NUMPY_REQUIREMENT]


class Provider:
    _for_sdist = False

    def build_state(self, build_state: str) -> None:
        self._for_sdist = build_state == "sdist"

    def dynamic_metadata(
        self, settings: Mapping[str, Any], project: Mapping[str, Any]
    ) -> dict[str, list[str]]:
        if self._for_sdist:
            return {"dependencies": [*_ANY_TENSORFLOW, probe.KERAS_REQUIREMENT]}
        found = probe.require_tensorflow()
        pinned = f"{found['distribution']}=={found['version']}.*"
        return {"dependencies": [pinned, probe.NUMPY_REQUIREMENT, probe.KERAS_REQUIREMENT]}

    def dynamic_wheel(self, settings: Mapping[str, Any]) -> dict[str, bool]:
        return {"dependencies": True}

    def get_requires_for_dynamic_metadata(self, settings: Mapping[str, Any]) -> list[str]:
        # As a static requirement, pip would fetch the newest TensorFlow in place of the user's.
        return [] if probe.find_tensorflow() else _ANY_TENSORFLOW
