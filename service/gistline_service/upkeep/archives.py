"""Moves a model between stores as one tar file, of the layout that BentoML also exports."""

import logging
import lzma
import shutil
import tarfile
import zlib
from pathlib import Path, PurePosixPath
from typing import Any

from gistline_models.errors import GistlineError
from gistline_models.files import replacing
from gistline_models.manifest import (
    MANIFEST,
    checksum,
    files_of,
    is_plain_name,
    read_manifest,
    verify,
)
from gistline_service import store
from gistline_service.registry import Entry
from gistline_service.upkeep import s3
from gistline_service.upkeep.versions import check_whole, save
from gistline_service.upkeep.writing import workspace

log = logging.getLogger("gistline")

MOST_FILES, MOST_BYTES = 100, 4 * 2**30
# The quickest levels, since weights hardly shrink.
_GZIP, _XZ = {"mode": "w:gz", "compresslevel": 1}, {"mode": "w:xz", "preset": 0}
COMPRESSIONS: dict[str, Any] = {".gz": _GZIP, ".tgz": _GZIP, ".xz": _XZ, ".bentomodel": _XZ}
# The manifest has the other files' checksums. Its own travels in this field of its header.
CHECKSUM_FIELD = "comment"


def export_to(entry: Entry, target: str, overwrite: bool) -> str:
    """Gives where the archive went. In a folder it is named after the model."""
    if entry.source == "starter":
        raise GistlineError(f"{entry.manifest.name} comes with the package, so it needs no export.")
    if target.endswith("/") or Path(target).is_dir() or s3.is_bucket(target):
        target = f"{target.rstrip('/')}/{entry.manifest.name}-{entry.manifest.version}.tar"
    if target.lower().endswith(".zip"):
        raise GistlineError("An archive is a tar file. End its name in .tar, or in .tar.gz.")
    remote = s3.is_address(target)
    if not overwrite and (s3.exists(target) if remote else Path(target).exists()):
        raise GistlineError(f"{target} exists. To replace it, add --overwrite.")
    verify(entry.folder, entry.manifest, weights=True)
    compression = COMPRESSIONS.get(Path(target).suffix.lower(), {"mode": "w"})
    if remote:
        with workspace() as aside:
            _pack(entry, aside / "archive", compression)
            s3.upload(aside / "archive", target)
    elif Path(target).parent.is_dir():
        with replacing(Path(target)) as draft:
            _pack(entry, draft, compression)
    else:
        raise GistlineError(f"Cannot write {target}: its folder does not exist.")
    return target


def _pack(entry: Entry, archive: Path, compression: dict[str, Any]) -> None:
    def describe(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        if member.name == MANIFEST:
            member.pax_headers = {CHECKSUM_FIELD: checksum(entry.folder / MANIFEST)}
        return member

    record = entry.folder.glob(store.BENTOML_RECORD)
    with tarfile.open(archive, dereference=True, **compression) as tar:
        # The manifest comes last, so an archive that is cut short anywhere lacks it.
        for file in [*record, *reversed(files_of(entry.folder, entry.manifest))]:
            tar.add(file, file.name, filter=describe)


def import_from(source: str) -> str:
    """Stores the model of an archive or a folder, and gives its tag. No alias changes."""
    with workspace() as aside:
        archive, folder = Path(source), aside / "model"
        if s3.is_address(source):
            s3.download(source, archive := aside / "archive", MOST_BYTES)
        elif not archive.exists():
            raise GistlineError(f"There is no file {source}.")
        try:
            if archive.is_dir():
                folder = archive
            else:
                _unpack(archive, folder)
            check_whole(folder)
        except GistlineError as error:
            cause = str(error).replace(f"{aside}/model/", "").replace(f"{aside}/model", "it")
            raise GistlineError(f"Cannot import {source}: {cause}") from None
        tag = read_manifest(folder).tag
        if not save(folder):
            log.info(f"The store has {tag} already.")
    return tag


def _unpack(archive: Path, folder: Path) -> None:
    folder.mkdir()
    size = 0
    try:
        with tarfile.open(archive) as tar:
            for count, member in enumerate(tar, start=1):
                size += member.size
                if count > MOST_FILES or size > MOST_BYTES:
                    raise GistlineError(
                        f"it holds over {MOST_FILES} files or {MOST_BYTES // 2**30} GiB."
                    )
                name = str(PurePosixPath(member.name))
                if member.isdir() and name == ".":
                    continue
                if not (member.isfile() and is_plain_name(name)):
                    raise GistlineError(f"{member.name!r} is not a file in the model's own folder.")
                content = tar.extractfile(member)
                assert content
                with (folder / name).open("wb") as copy:
                    shutil.copyfileobj(content, copy)
                expected = member.pax_headers.get(CHECKSUM_FIELD)
                if name == MANIFEST and expected not in (None, checksum(folder / name)):
                    raise GistlineError(f"it is damaged: {name} has changed.")
    except (tarfile.TarError, EOFError, lzma.LZMAError, zlib.error):
        raise GistlineError("it is damaged, or is not a model's archive.") from None
    if not (folder / MANIFEST).exists():
        raise GistlineError(f"it has no {MANIFEST}: it is cut short, or is not a model's archive.")
