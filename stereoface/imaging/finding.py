"""From the paths that a user gives to a sorted list of inputs."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from stereoface.errors import StereofaceError
from stereoface.files import check_file
from stereoface.imaging.annotations import ANNOTATION_SUFFIXES
from stereoface.imaging.manifests import MANIFEST_SUFFIXES, read_manifest
from stereoface.imaging.overlay import OVERLAY_SUFFIX
from stereoface.imaging.pairs import Failure, Pair
from stereoface.imaging.reading import FORMAT_NAMES, IMAGE_SUFFIXES
from stereoface.imaging.roles import PartnerFinder, Parts, Roles
from stereoface.imaging.videos import VIDEO_SUFFIXES

_PICTURE_SUFFIXES = IMAGE_SUFFIXES | VIDEO_SUFFIXES
_CLUTTER_PREFIXES = (".", "__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")
_NOTE_SUFFIXES = (
    *ANNOTATION_SUFFIXES,
    OVERLAY_SUFFIX,
    *(".tem", ".txt", ".md", ".json", ".jsonl", ".yaml", ".yml", ".xml", ".ply", ".db", ".ini"),
)


def find_pairs(paths: Iterable[Path], roles: Roles | None = None) -> list[Pair | Failure]:
    """The pairs in folders, manifests or single files, each once. Finding nothing is an error."""
    paths = sorted(paths)
    search, notes = _Search(roles), _notes_among(paths)
    for path in paths:
        if _is_folder(path):
            search.add_folder(path)
        else:
            search.add_file(path, is_note=path in notes)
    if not search.found:
        raise StereofaceError(
            "no_input",
            f"{_named(paths)}no pairs: two videos, or two {FORMAT_NAMES} images, whose paths "
            "differ only in a role word, as 0_upper.png and 0_lower.png do",
        )
    return sorted(search.found.values(), key=_order)


def find_images(paths: Iterable[Path]) -> list[Path | Failure]:
    """The files given, and the images in the folders given, each once."""
    paths = sorted(paths)
    found: dict[Path, Path | Failure] = {}
    for path in sorted({*paths} - _notes_among(paths)):
        if not _is_folder(path):
            found.setdefault(absolute_path(path), path)
            continue
        for folder, names in _walk(path, IMAGE_SUFFIXES):
            if isinstance(names, Failure):
                found.setdefault(absolute_path(folder), names)
                continue
            for name in names:
                found.setdefault(absolute_path(folder / name), folder / name)
    if not found:
        raise StereofaceError("no_input", f"{_named(paths)}no {FORMAT_NAMES} images")
    return sorted(found.values(), key=_order)


def absolute_path(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 - a link keeps its own name and role


class _Search:
    """Gathers pairs and failures, each once however many paths lead to it."""

    def __init__(self, roles: Roles | None) -> None:
        self._finder = PartnerFinder(roles)
        self.found: dict[object, Pair | Failure] = {}

    def add_folder(self, top: Path) -> None:
        for folder, names in _walk(top, _PICTURE_SUFFIXES):
            if isinstance(names, Failure):
                self._add(names)
                continue
            above = absolute_path(folder).parts
            for name in names:
                self._add_view(folder, (*above, name))

    def add_file(self, path: Path, is_note: bool) -> None:
        suffix = path.suffix.lower()
        try:
            check_file(path)
            rows = read_manifest(path) if suffix in MANIFEST_SUFFIXES else []
        except StereofaceError as error:
            if not is_note:
                self._add(Failure(path, error.code, error.message))
            return
        for row in rows:
            self._add(row)
        if rows or is_note or self._add_view(path.parent, absolute_path(path).parts):
            return
        if suffix in _PICTURE_SUFFIXES:
            message = f"{path}: no role word, such as upper or left, leads to a second view"
            self._add(Failure(path, "half_pair", message))
        else:
            message = f"{path}: not an image, a video or a manifest saved as CSV"
            self._add(Failure(path, "bad_image", message))

    def _add(self, item: Pair | Failure) -> None:
        if isinstance(item, Pair):
            views = absolute_path(item.first).parts, absolute_path(item.second).parts
            self.found.setdefault((*views, item.person, item.rig), item)
        else:
            cause = item.error.removeprefix(str(item.path))
            self.found.setdefault((absolute_path(item.path), cause), item)

    def _add_view(self, folder: Path, view: Parts) -> bool:
        """False for a picture that claims no role. `folder` is its own, as the user spelt it."""
        partner = self._finder.partner(view)
        if partner is None:
            if role := self._finder.missing_role(view):
                file = folder / view[-1]
                message = f"{file}: half a pair; its '{role}' view is missing"
                self._add(Failure(file, "half_pair", message))
            return role is not None
        views = (view, partner.path) if partner.is_second else (partner.path, view)
        person = self._finder.person(*views)
        if (key := (*views, person, None)) not in self.found:
            first, second = (_spelt_like(folder, view, each) for each in views)
            self.found[key] = Pair(first, second, person)
        return True


def _spelt_like(folder: Path, view: Parts, other: Parts) -> Path:
    """`other` as the user would have spelt it, who spelt the folder of `view` as `folder`."""
    if view[:-1] == other[:-1]:
        return folder / other[-1]
    shared = next(index for index, name in enumerate(view) if name != other[index])
    own = len(view) - 1 - shared
    if own <= len(folder.parts) and ".." not in folder.parts[-own:]:
        return Path(*folder.parts[:-own], *other[shared:])
    return Path(os.path.relpath(Path(*other)))


def _notes_among(paths: list[Path]) -> set[Path]:
    """What a shell's `folder/*` brings along with the pictures."""
    notes = {
        path
        for path in paths
        if path.name.lower().endswith(_NOTE_SUFFIXES) or path.name.startswith(".")
    }
    pictures = (path for path in {*paths} - notes if path.suffix.lower() in _PICTURE_SUFFIXES)
    folders = {path.parent for path in pictures}
    return {path for path in notes if path.parent in folders and os.path.lexists(path)}


def _walk(
    folder: Path, suffixes: frozenset[str], above: tuple[Path, ...] = ()
) -> Iterator[tuple[Path, list[str] | Failure]]:
    """Each folder, with the names of its files of these kinds or why it cannot be listed."""
    real = folder.resolve()
    if real in above:  # a link that leads back up
        return
    try:
        with os.scandir(folder) as listing:
            entries = [entry for entry in listing if not entry.name.startswith(_CLUTTER_PREFIXES)]
    except OSError as error:
        yield folder, Failure(folder, "cannot_read", f"{folder}: {error.strerror}")
        return
    # An entry knows its own kind, but would raise on a link that loops.
    inner = {e.name for e in entries if (_is_folder(e) if e.is_symlink() else e.is_dir())}
    endings = tuple(suffixes)
    files = (e.name for e in entries if e.name not in inner and not e.name.endswith(OVERLAY_SUFFIX))
    yield folder, sorted(name for name in files if name.lower().endswith(endings))
    for name in sorted(inner):
        yield from _walk(folder / name, suffixes, (*above, real))


def _is_folder(path: os.PathLike[str]) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 - Path.is_dir raises on an overlong name


def _named(paths: list[Path]) -> str:
    more = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
    return f"{paths[0]}{more}: " if paths else ""


def _order(item: Path | Pair | Failure) -> tuple[str, ...]:
    if isinstance(item, Pair):
        return str(item.first), str(item.second), item.person or "", str(item.rig)
    return (str(item),) if isinstance(item, Path) else (str(item.path), "", item.error)
