"""The best of Mitsuba's back ends that works on this machine."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from coarsely.core.errors import CoarselyError
from coarsely.core.progress import log

LLVM_VARIABLE = "DRJIT_LIBLLVM_PATH"
_LLVM_PLACES = (
    "usr/lib/*/libLLVM*.so*",
    "usr/lib64/libLLVM*.so*",
    "usr/lib/libLLVM*.so*",
    "opt/homebrew/opt/llvm*/lib/libLLVM.dylib",
)
_TRIAL = """
import sys, mitsuba as mi
mi.set_variant(sys.argv[1])
scene = {"type": "scene", "sky": {"type": "sunsky"}, "ball": {"type": "sphere", "bsdf": {"type": "roughconductor"}}}
sensor = mi.load_dict({"type": "perspective", "film": {"type": "hdrfilm", "width": 4, "height": 4}})
mi.render(mi.load_dict(scene), sensor=sensor, integrator=mi.load_dict({"type": "path"})).numpy()
"""


@dataclass(frozen=True)
class Backend:
    variant: str
    llvm: str | None = None

    @property
    def environment(self) -> dict[str, str]:
        return {LLVM_VARIABLE: self.llvm} if self.llvm else {}

    def works(self) -> bool:
        """Tried in a process of its own, since an unsuitable LLVM aborts the process instead of raising."""
        line = [sys.executable, "-c", _TRIAL, self.variant]
        return subprocess.run(line, env=os.environ | self.environment, capture_output=True).returncode == 0


SCALAR = Backend("scalar_rgb")


@cache
def best_backend() -> Backend:
    if not (find_spec("mitsuba") and find_spec("mitsuba_oidn")):
        raise CoarselyError('Auto City needs the renderer. In a clone of coarsely, run: pip install ".[city]"')
    given = os.environ.get(LLVM_VARIABLE)
    libraries = {path.resolve() for place in _LLVM_PLACES for path in Path("/").glob(place)}
    newest = sorted(libraries, key=lambda path: [int(n) for n in re.findall(r"\d+", path.name)], reverse=True)
    llvm = [Backend("llvm_ad_rgb", path) for path in ([given] if given else map(str, newest[:2]))]
    for backend in (Backend("cuda_ad_rgb"), *(llvm or [Backend("llvm_ad_rgb")])):
        if backend.works():
            return backend
    log.warning("Neither CUDA nor a usable LLVM was found, so rendering is slower. Installing LLVM 19 would help.")
    return SCALAR
