"""Pretrained weights, fetched once by name or read from a folder, and checked against their checksum."""

import hashlib
import logging
import os
from dataclasses import dataclass
from pathlib import Path

from safetensors.torch import load_file
from torch import Tensor

from coarsely.core.errors import CoarselyError
from coarsely.core.progress import log

FOLDER_VARIABLE = "COARSELY_WEIGHTS"
_FILE = "model.safetensors"


@dataclass(frozen=True)
class Pretrained:
    name: str
    sha256: str
    licence: str

    def tensors(self) -> dict[str, Tensor]:
        folder = os.environ.get(FOLDER_VARIABLE)
        path = self._in_folder(Path(folder)) if folder else self._from_hub()
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != self.sha256:
                raise CoarselyError(f"{path}: is not {self.name}, by its checksum. Delete it. {self._advice}")
        return load_file(path)

    @property
    def _advice(self) -> str:
        return (
            f"Download https://huggingface.co/timm/{self.name}/resolve/main/{_FILE} as FOLDER/{self.name}.safetensors, "
            f"and pass --weights FOLDER or set {FOLDER_VARIABLE}=FOLDER."
        )

    def _in_folder(self, folder: Path) -> Path:
        for path in (folder / f"{self.name}.safetensors", folder / self.name / _FILE, folder / _FILE):
            if path.is_file():
                return path
        raise CoarselyError(f"{folder}: does not hold the pretrained weights {self.name}. {self._advice}")

    def _from_hub(self) -> Path:
        import huggingface_hub

        repository = f"timm/{self.name}"
        if isinstance(cached := huggingface_hub.try_to_load_from_cache(repository, _FILE), str):
            return Path(cached)
        log.info("Downloading the pretrained weights %s, once.", self.name)
        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
        try:
            return Path(huggingface_hub.hf_hub_download(repository, _FILE))
        except Exception as error:
            raise CoarselyError(
                f"The pretrained weights {self.name} could not be downloaded ({type(error).__name__}). "
                f"Try again with a connection, or bring them from another machine: {self._advice}"
            ) from error
