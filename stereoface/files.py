"""Reading a user's file within limits, writing one whole or not at all, and archives of arrays."""

import io
import os
import shutil
import uuid
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TextIO

import numpy as np

from stereoface.arrays import Array
from stereoface.errors import StereofaceError

SHIPPED_MODELS = Path(__file__).parent / "models"
MAX_TEXT_BYTES = 20_000_000


def check_file(path: Path, max_bytes: float = np.inf) -> None:
    """Refuse what is missing, unreadable, too large, or no plain file (a pipe would hang)."""
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise StereofaceError("cannot_read", f"{path}: not a file")
        path.open("rb").close()
    except FileNotFoundError as error:
        raise StereofaceError("not_found", f"{path}: no such file") from error
    except OSError as error:
        raise StereofaceError("cannot_read", f"{path}: {error.strerror}") from error
    except ValueError as error:
        raise StereofaceError("cannot_read", f"{path}: no file can be named so here") from error
    if size > max_bytes:
        raise StereofaceError("too_large", f"{path}: over {max_bytes / 1e6:.0f} MB")


@contextmanager
def open_text(
    path: Path, code: str, max_bytes: float = np.inf, errors: str = "strict"
) -> Iterator[TextIO]:
    """UTF-8 with any line ends; `code` is the error's if it is anything else."""
    check_file(path, max_bytes)
    try:
        with path.open(encoding="utf-8-sig", errors=errors) as file:
            yield file
    except UnicodeDecodeError as error:
        raise StereofaceError(code, f"{path}: not UTF-8 text; save it again as UTF-8") from error


def read_text(
    path: Path, code: str, max_bytes: int = MAX_TEXT_BYTES, errors: str = "strict"
) -> str:
    with open_text(path, code, max_bytes, errors) as file:
        return file.read()


def write_whole(path: Path, content: bytes, named: Path | None = None) -> None:
    with writing_whole(path, named) as file:
        file.write(content)


@contextmanager
def writing_whole(path: Path, named: Path | None = None) -> Iterator[BinaryIO]:
    """Replace `path` in one step, so that a failure leaves what was there.

    A link to the file stays one, and the file keeps its permissions.
    """
    target = _replaceable(path)
    draft = target.parent / f".{uuid.uuid4().hex}.part"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                with suppress(OSError):  # a new file, or a disk without permissions
                    shutil.copymode(target, draft)
                yield file
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        is_blocked = isinstance(error, FileExistsError | NotADirectoryError)
        cause = "a file stands where its folder should be" if is_blocked else error.strerror
        raise StereofaceError("cannot_write", f"{named or path}: {cause}") from error


def _replaceable(path: Path) -> Path:
    """The file behind any links. Renaming would also replace a device or a protected file."""
    if not os.access(path, os.F_OK):
        return path
    if not path.is_file():
        cause = "is a folder" if path.is_dir() else "not a file"
        raise StereofaceError("cannot_write", f"{path}: {cause}")
    if not os.access(path, os.W_OK):
        raise StereofaceError("cannot_write", f"{path}: is read-only")
    return path.resolve()


def require_writable(path: Path) -> None:
    """Fail now, and not after long work, if `path` could not be written."""
    trial = _replaceable(path).parent / f".{uuid.uuid4().hex}.trial"
    write_whole(trial, b"", named=path)
    trial.unlink()


Upgrade = Callable[[dict[str, Array]], dict[str, Array]]


def save_arrays(path: Path, kind: str, version: int, arrays: Mapping[str, Array]) -> None:
    """Write an .npz that says what it is and in which version of that format."""
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, format=kind, version=version, **arrays)
    write_whole(path, buffer.getvalue())


def load_arrays(
    path: Path, kind: str, version: int, upgrades: Mapping[int, Upgrade] | None = None
) -> dict[str, Array]:
    """Read what `save_arrays` wrote, half precision as single. Nothing in the file is run.

    `upgrades` take each earlier version to the next.
    """
    try:
        check_file(path)
        with np.lib.npyio.NpzFile(path.open("rb"), own_fid=True) as archive:
            arrays = dict(archive)
    except StereofaceError as error:
        raise StereofaceError("bad_model", error.message) from error
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise StereofaceError("bad_model", f"{path}: not a {kind}, or damaged") from error
    if str(arrays.pop("format", "")) != kind:
        raise StereofaceError("bad_model", f"{path}: not a {kind}")
    found = str(arrays.pop("version", "unknown"))
    for earlier, upgrade in sorted((upgrades or {}).items()):
        if found == str(earlier):
            arrays, found = upgrade(arrays), str(earlier + 1)
    if found != str(version):
        raise StereofaceError(
            "bad_model", f"{path}: a {kind} of version {found}; this release reads {version}"
        )
    return {
        name: array.astype(np.float32) if array.dtype == np.float16 else array
        for name, array in arrays.items()
    }
