"""The product's name, version and hosts, from plugin.json."""

import json
from pathlib import Path
from typing import TypedDict


class Manifest(TypedDict):
    name: str
    version: str
    description: str
    author: str
    hosts: dict[str, str]


def manifest_path() -> Path:
    """A wheel carries the manifest inside this package; a checkout has it at the top."""
    package = Path(__file__).parent
    bundled = package / "plugin.json"
    return bundled if bundled.exists() else package.parents[1] / "plugin.json"


def read_manifest() -> Manifest:
    manifest: Manifest = json.loads(manifest_path().read_bytes())
    return manifest
