"""Every network by name."""

from coarsely.core.errors import CoarselyError
from coarsely.networks.base import Network
from coarsely.networks.default import DefaultNetwork
from coarsely.networks.hardware import device

NETWORKS: dict[str, type[Network]] = {"default": DefaultNetwork}


def kind(name: str) -> type[Network]:
    if name not in NETWORKS:
        raise CoarselyError(f"There is no network called {name!r}. Choose from: {', '.join(NETWORKS)}.")
    return NETWORKS[name]


def build(name: str, classes: int) -> Network:
    return kind(name)(classes).to(device())
