"""Fetching an image that the user named by URL."""

import time
from urllib.request import Request, urlopen

from coarsely.core.errors import CoarselyError
from coarsely.core.limits import MAX_DOWNLOAD_BYTES, MAX_DOWNLOAD_SECONDS


def is_url(text: object) -> bool:
    return isinstance(text, str) and text.lower().startswith(("http://", "https://"))


def download(url: str) -> bytes:
    deadline, content = time.monotonic() + MAX_DOWNLOAD_SECONDS, bytearray()
    try:
        with urlopen(Request(url, headers={"User-Agent": "coarsely"}), timeout=30) as response:
            while chunk := response.read1(1 << 16):
                content += chunk
                if len(content) > MAX_DOWNLOAD_BYTES or time.monotonic() > deadline:
                    raise ValueError(f"past the limit of {MAX_DOWNLOAD_BYTES >> 20} MB or {MAX_DOWNLOAD_SECONDS} s")
    except Exception as error:
        raise CoarselyError(f"{url}: could not be fetched ({error}). Check it, or download the file first.") from error
    return bytes(content)
