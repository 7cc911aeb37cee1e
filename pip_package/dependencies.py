"""A scikit-build-core plugin that ties each wheel to the TensorFlow it is compiled against."""

from collections.abc import Mapping
from typing import Any

from pip_package import probe


class Provider:
    _for_sdist = False

    def build_state(self, build_state: str) -> None:
        self._for_sdist = build_state == "sdist"

    def dynamic_metadata(
        self, settings: Mapping[str, Any], project: Mapping[str, Any]
    ) -> dict[str, list[str]]:
        if self._for_sdist:
            return {"dependencies": [probe.TENSORFLOW_REQUIREMENT]}
        found = probe.require_tensorflow()
        return {"dependencies": [f"{found['distribution']}=={found['version']}.*"]}

    def dynamic_wheel(self, settings: Mapping[str, Any]) -> dict[str, bool]:
        return {"dependencies": True}

    def get_requires_for_dynamic_metadata(self, settings: Mapping[str, Any]) -> list[str]:
        # As a static requirement, pip would fetch the newest TensorFlow in place of the user's.
        return [] if probe.find_tensorflow() else [probe.TENSORFLOW_REQUIREMENT]
