#!/usr/bin/env python3
"""Writes dist/splinetools-VERSION.zip, which Blender installs. It needs only Python."""

import argparse
import re
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = ROOT / "splinetools"
MANIFEST = ROOT / "blender_manifest.toml"


def contents() -> dict[str, Path]:
    """By name in the zip. Blender wants the manifest beside the package's `__init__.py`."""
    files = {file.relative_to(PACKAGE): file for file in PACKAGE.rglob("*") if file.is_file()}
    shipped = {
        name.as_posix(): file
        for name, file in files.items()
        if not any(part == "__pycache__" or part.startswith(".") for part in name.parts)
    }
    return {MANIFEST.name: MANIFEST, "LICENSE": ROOT / "LICENSE", **dict(sorted(shipped.items()))}


def build(folder: Path) -> Path:
    (version,) = re.findall(r'^version = "(.+)"', MANIFEST.read_text(encoding="utf-8"), re.MULTILINE)
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / f"splinetools-{version}.zip"
    with zipfile.ZipFile(target, "w") as archive:
        for name, file in contents().items():
            entry = zipfile.ZipInfo(name)  # It has a fixed date, so the same tree gives the same zip.
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, file.read_bytes(), zipfile.ZIP_DEFLATED)
    return target


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="the folder to write it into")
    print(build(parser.parse_args().out))
