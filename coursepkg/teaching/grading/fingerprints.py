"""Deciding whether a stored record belongs to the same notebook and the same assignment."""

import hashlib
from pathlib import Path

from coursepkg.files import compute_digest
from coursepkg.teaching.grading.assignment import PRIVATE, Assignment

# Release 0.1.0 also hashed its own source. These are the SHA-256 digests of its modules, in order.
_RELEASED_MODULE_DIGESTS = Path(__file__).with_name("package-0.1.0.sha256")


class Fingerprints:
    """Digests of a notebook and the assignment's settings.

    They exclude the points, which are applied later, and the package's version, so that stored
    marks survive an upgrade.
    """

    def __init__(self, directory: Path, assignment: Assignment) -> None:
        private_files = [path.read_bytes() for path in directory.glob(PRIVATE)]
        prompts = {name: question.prompt for name, question in assignment.questions.items()}
        settings = assignment.seed, list(assignment.exercises), prompts
        limits = assignment.seconds, assignment.memory_mb
        self.settings_digest = compute_digest(repr((*settings, limits)), *private_files)
        self._released = [
            _compute_released_digest(repr((*settings, (*limits, confined))), private_files)
            for confined in (True, False)
        ]

    def compute(self, notebook: bytes) -> str:
        return compute_digest(self.settings_digest, notebook)

    def matches(self, fingerprint: str, notebook: bytes) -> bool:
        """Return whether any release computed `fingerprint` for this notebook."""
        prefixes = self.settings_digest, *self._released
        return any(fingerprint == compute_digest(prefix, notebook) for prefix in prefixes)


def _compute_released_digest(settings: str, private_files: list[bytes]) -> str:
    settings_digest, *private_digests = (
        hashlib.sha256(part).digest() for part in (settings.encode(), *private_files)
    )
    digests = settings_digest, _RELEASED_MODULE_DIGESTS.read_bytes(), *private_digests
    return hashlib.sha256(b"".join(digests)).hexdigest()
