"""A CSV manifest: a row per pair, with its person, two images and rig."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from stereoface.errors import StereofaceError
from stereoface.files import read_text
from stereoface.imaging.pairs import Failure, Pair
from stereoface.imaging.roles import ROLES

MANIFEST_SUFFIXES = frozenset({".csv", ".tsv", ".txt"})

_VIEW_HEADINGS = (("first", "second"), *ROLES, ("1", "2"), ("a", "b"))
_PERSON_HEADINGS = ("person", "name", "subject", "personid", "subjectid", "participant", "id")
_RIG_HEADINGS = ("rig", "calibration")
_FILLER = re.compile(r"file[ _]?name|image|img|photo|picture|file|path|view|[\W_]")

Row = tuple[int, list[str]]  # its line number and cells


def read_manifest(path: Path) -> list[Pair | Failure]:
    """Relative paths start at the manifest's folder. A bad row fails alone."""
    text = read_text(path, "bad_manifest")
    # The delimiter is the one under which some row names the two views; titles may precede it.
    for delimiter in ",;\t|":
        rows = _rows(path, text, delimiter)
        for _, header in rows:
            if columns := _columns(path, header):
                pairs = [
                    _pair(path, line, cells, columns, len(header))
                    for line, cells in rows
                    if any(cells) and cells != header
                ]
                return pairs or [Failure(path, "no_input", f"{path}: no rows below the header")]
    raise StereofaceError(
        "bad_manifest", f"{path}: no header row; it should be person,first,second,rig (in UTF-8)"
    )


def _rows(path: Path, text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise StereofaceError("bad_manifest", f"{path}, line {reader.line_num}: {error}") from error


def _columns(path: Path, header: list[str]) -> dict[str, int]:
    """Where each field is, or nothing if this row is no header."""
    words = [_FILLER.sub("", cell.lower()) for cell in header]
    words = [word.replace("camera", "cam") for word in words]
    views = [both for both in _VIEW_HEADINGS if set(both) <= set(words)]
    if not views:
        return {}
    if {("cam0", "cam1"), ("cam1", "cam2")} <= set(views):
        message = f"{path}: three cameras; head the two columns to use 'first' and 'second'"
        raise StereofaceError("bad_manifest", message)
    person = next((word for word in _PERSON_HEADINGS if word in words), "person")
    rig = next((word for word in _RIG_HEADINGS if word in words), "rig")
    headings = {"first": views[0][0], "second": views[0][1], "person": person, "rig": rig}
    for word in headings.values():
        if words.count(word) > 1:
            raise StereofaceError("bad_manifest", f"{path}: two columns are headed '{word}'")
    return {field: words.index(word) for field, word in headings.items() if word in words}


def _pair(
    path: Path, line: int, cells: list[str], columns: dict[str, int], width: int
) -> Pair | Failure:
    row = {field: cells[index] for field, index in columns.items() if index < len(cells)}
    files = {
        field: path.parent / row[field].replace("\\", "/")
        for field in ("first", "second", "rig")
        if row.get(field)
    }
    if any(cells[width:]):
        cause = "more cells than headings; put a name that holds the delimiter in quotes"
    elif "first" not in files or "second" not in files:
        cause = "two images are needed"
    elif files["first"] == files["second"]:
        cause = "the same image is given twice"
    elif any("\0" in cell for cell in cells):
        cause = "not text"
    else:
        return Pair(files["first"], files["second"], row.get("person") or None, files.get("rig"))
    return Failure(files.get("first", path), "bad_manifest", f"{path}, line {line}: {cause}")
