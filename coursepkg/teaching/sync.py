"""Writing generated files into a user's directory without overwriting their changes."""

import hashlib
import json
from enum import Enum
from pathlib import Path

from coursepkg.files import write_atomically

MANIFEST = ".coursepkg-editions.json"


class Status(Enum):
    ADDED = "added"
    UPDATED = "updated to the new edition (you had not changed it)"
    CURRENT = "up to date"
    KEPT = "kept as you left it; a newer edition exists (rename yours and run this again to get it)"
    FOREIGN = "kept: a different file already has this name (rename it and run this again)"


def sync_files(files: dict[str, bytes], directory: Path) -> dict[str, Status]:
    """Write `files` into `directory`, replacing only those that are exactly as they were written.

    A manifest in the directory holds the checksum of each. Without it nothing is replaced.
    """
    directory.mkdir(parents=True, exist_ok=True)
    previous = _read_manifest(directory / MANIFEST)
    checksums, statuses = dict(previous), {}
    for name, content in files.items():
        path, newest = directory / name, _compute_checksum(content)
        present = _compute_checksum(path.read_bytes()) if path.exists() else None
        if present is None:
            status = Status.ADDED
        elif newest in (present, previous.get(name)):
            status = Status.CURRENT
        elif present == previous.get(name):
            status = Status.UPDATED
        else:
            status = Status.KEPT if name in previous else Status.FOREIGN
        if status in (Status.ADDED, Status.UPDATED):
            write_atomically(path, [content])
        if status not in (Status.KEPT, Status.FOREIGN):
            checksums[name] = newest
        statuses[name] = status
    if checksums != previous:
        write_atomically(directory / MANIFEST, [json.dumps(checksums, indent=1)])
    return statuses


def _compute_checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _read_manifest(path: Path) -> dict[str, str]:
    try:
        return dict(json.loads(path.read_bytes()))
    except FileNotFoundError, TypeError, ValueError:
        return {}
