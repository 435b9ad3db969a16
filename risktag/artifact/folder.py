"""A model's folder: written by atomic rename, and checked against its manifest when read.

Files are read whole and not memory-mapped. They are small, the bytes that were checked are then the bytes
in use, and copying a new model over the folder cannot corrupt or kill a worker that runs the old one.
"""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson

from risktag.artifact.manifest import FORMAT_VERSION, Manifest, content_id
from risktag.errors import InputError, ModelError

MANIFEST = "manifest.json"


def seal(manifest: Manifest, files: Mapping[str, bytes]) -> Manifest:
    """The manifest with the hash of each file, and its id."""
    hashes = {name: sha256(data).hexdigest() for name, data in files.items()}
    fields = manifest.model_dump(mode="json") | {"files": hashes}
    return Manifest.model_validate(fields | {"id": content_id(fields)})


def check_replaceable(path: Path) -> None:
    """A model may replace only another model, so that a mistyped --out destroys nothing."""
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return
    try:
        own = {MANIFEST, *Manifest.model_validate_json((path / MANIFEST).read_bytes()).files}
    except (OSError, ValueError):
        raise InputError(f"{path} exists and is not a model. Choose a new or empty folder.") from None
    if others := sorted({entry.name for entry in path.iterdir()} - own):
        raise InputError(f"{path} holds {others[0]}, which is not part of a model. Move it, or choose another place.")


def write(path: Path, manifest: Manifest, files: Mapping[str, bytes]) -> None:
    """If `path` is a link to a model, that model stays for a rollback, and the link moves to a new folder beside it."""
    check_replaceable(path)
    earlier = path.resolve()
    content = {**files, MANIFEST: manifest.stored()}
    if not (path.is_symlink() and (earlier / MANIFEST).exists()):
        _write_folder(earlier, content, earlier)
        return
    target = path.readlink().with_name(f"{path.name}-{manifest.id}")
    check_replaceable(path.parent / target)
    _write_folder((path.parent / target).resolve(), content, earlier)
    with TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as scratch:
        (link := Path(scratch, "link")).symlink_to(target, target_is_directory=True)
        link.replace(path)


def _write_folder(path: Path, content: Mapping[str, bytes], earlier: Path) -> None:
    """The folder and its files get the modes of the `earlier` model, so that what was private stays private."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        new.mkdir()
        for name, data in content.items():
            (new / name).write_bytes(data)
            if counterparts := [file for file in (earlier / name, earlier / MANIFEST) if file.exists()]:
                _copy_access(counterparts[0], new / name)
        if earlier.exists():
            _copy_access(earlier, new)
        try:
            if path.exists():
                path.rename(old)
            new.rename(path)
        finally:
            if old.exists() and not path.exists():
                shutil.move(old, path)


def _copy_access(source: Path, destination: Path) -> None:
    shutil.copymode(source, destination)
    with suppress(PermissionError, AttributeError):  # Only root may give a file away, and Windows has no owners.
        os.chown(destination, -1, source.stat().st_gid)
        os.chown(destination, source.stat().st_uid, -1)


def read(path: Path) -> tuple[Manifest, dict[str, bytes]]:
    """Raises ValueError or OSError if the folder is damaged."""
    if not (path / MANIFEST).is_file():
        raise ModelError(f"{path} is not a model: it has no {MANIFEST}. Make one with `risktag build`.")
    folder = path.resolve()  # Once, in case a link is pointed at another model meanwhile.
    fields = orjson.loads((folder / MANIFEST).read_bytes())
    if (version := fields["format_version"]) > FORMAT_VERSION:
        raise ModelError(
            f"{path} is in a newer format ({version}) than this risktag reads ({FORMAT_VERSION}). Upgrade risktag."
        )
    manifest = Manifest.model_validate(fields)
    if manifest.id != content_id(fields):
        raise ValueError(f"{MANIFEST} does not match the model's id")
    files = {name: (folder / Path(name).name).read_bytes() for name in manifest.files}
    for name, data in files.items():
        if sha256(data).hexdigest() != manifest.files[name]:
            raise ValueError(f"{name} is cut short or changed")
    return manifest, files
