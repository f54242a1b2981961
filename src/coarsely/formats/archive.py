"""Zip files, unpacked into a temporary folder that lasts as long as the process."""

import atexit
import shutil
import tempfile
import zipfile
from pathlib import Path

from coarsely.core import limits
from coarsely.core.errors import CoarselyError, decoding
from coarsely.core.files import is_clutter

_UTF8_FLAG = 0x800


def unpack(archive: Path) -> Path:
    with decoding(archive, "a zip file"), zipfile.ZipFile(archive) as file:
        members = _members(archive, file)
        home = Path(tempfile.mkdtemp(prefix="coarsely-"))
        atexit.register(shutil.rmtree, home, ignore_errors=True)
        (root := home / archive.name).mkdir()
        for parts, member in members.items():
            (target := root.joinpath(*parts)).parent.mkdir(parents=True, exist_ok=True)
            with file.open(member) as source, target.open("xb") as copy:
                shutil.copyfileobj(source, copy)
    return root


def _members(archive: Path, file: zipfile.ZipFile) -> dict[tuple[str, ...], zipfile.ZipInfo]:
    listed = file.infolist()
    size, free = sum(member.file_size for member in listed), shutil.disk_usage(tempfile.gettempdir()).free
    allowed = limits.FREELY_UNPACKED_BYTES + limits.MAX_UNPACKED_RATIO * archive.stat().st_size
    allowed = min(allowed, limits.MAX_UNPACKED_BYTES, free)
    if size > allowed or len(listed) > limits.MAX_ARCHIVE_FILES:
        raise CoarselyError(
            f"{archive}: unpacks to {size >> 20:,} MB in {len(listed):,} files, past the limit of {allowed >> 20:,} MB "
            f"or {limits.MAX_ARCHIVE_FILES:,} files. If you trust it, unpack it yourself and name the folder."
        )
    members = {}
    for member in listed:
        name = _name(member).replace("\\", "/")
        parts = tuple(part for part in name.split("/") if part not in ("", "."))
        if name.startswith("/") or ".." in parts or name[1:2] == ":":
            raise CoarselyError(f"{archive}: holds {name!r}, which leads outside the dataset. Zip the folder again.")
        if len(parts) > limits.MAX_NESTING:
            raise CoarselyError(f"{archive}: nests folders past the limit of {limits.MAX_NESTING} levels.")
        if parts in members:
            raise CoarselyError(f"{archive}: holds {name!r} twice. Zip the folder again.")
        if parts and not name.endswith("/") and not any(map(is_clutter, parts)):
            members[parts] = member
    return members


def _name(member: zipfile.ZipInfo) -> str:
    """macOS and Linux write UTF-8 names without the flag that says so."""
    if member.flag_bits & _UTF8_FLAG:
        return member.filename
    return member.filename.encode("cp437", "replace").decode("utf-8", "backslashreplace").replace("\\x", "%")
