"""Requests for the backup jobs. They pass between processes, so this module imports no model."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class CopyProjectRequest:
    project: Path
    out: Path


@dataclass(frozen=True)
class BackupRequest:
    project: Path


@dataclass(frozen=True)
class IntegrityCheckRequest:
    project: Path
