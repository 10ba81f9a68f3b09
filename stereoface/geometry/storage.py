"""OpenCV FileStorage text, read with errors that name the file and the entry."""

import re
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from stereoface.arrays import Array
from stereoface.errors import StereofaceError
from stereoface.files import read_text

# Every OpenCV release reads this header; each writes its own, and ROS writes none.
YAML_HEADER = "%YAML:1.0\n---\n"


def bad_rig(source_name: str, cause: str) -> StereofaceError:
    return StereofaceError("bad_rig", f"{source_name}: {cause}")


def read_storage_text(path: Path) -> str:
    """Only names and digits matter, so comments may be in any code page."""
    try:
        return read_text(path, "bad_rig", errors="replace")
    except StereofaceError as error:
        raise StereofaceError("bad_rig", error.message) from error


def with_portable_header(text: str) -> str:
    return YAML_HEADER + re.sub(r"(?m)^(%YAML.*|---\s*)\n", "", text)


class Storage:
    """The top-level entries of one YAML, XML or JSON file."""

    def __init__(self, text: str, source_name: str) -> None:
        self.source_name = source_name
        text = "\n".join(text.expandtabs(4).splitlines()) + "\n"
        is_yaml = not text.lstrip().startswith(("<?xml", "{"))
        parsed = with_portable_header(text) if is_yaml else text.lstrip()
        self._storage = cv2.FileStorage()
        try:
            self._storage.open(parsed, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
            self.names = Counter(self._storage.root().keys())
        except cv2.error as error:
            cause = "not an OpenCV FileStorage file in UTF-8, or damaged"
            if place := re.search(r"\((\d+)\): ([^'\n]+)", str(error)):
                line = int(place[1]) + text.count("\n") - parsed.count("\n")
                cause += f" (line {max(1, line)}: {place[2]})"
            raise bad_rig(source_name, cause) from error
        for name, count in self.names.items():
            if count > 1:
                raise bad_rig(source_name, f"{name} is given twice")

    def numbers(self, name: str, *sizes: int) -> Array:
        """A number, a list or a matrix, flattened; `sizes` are the counts that are allowed."""
        node = self._node(name)
        if node.isMap():
            node = node.getNode("data")
        items = [node.at(index) for index in range(node.size())] if node.isSeq() else [node]
        values = np.array(
            [item.real() if item.isReal() or item.isInt() else np.nan for item in items]
        )
        if not np.isfinite(values).all():
            raise bad_rig(self.source_name, f"{name} holds something other than finite numbers")
        if sizes and values.size not in sizes:
            allowed = " or ".join(map(str, sizes))
            raise bad_rig(self.source_name, f"{name} has {values.size} numbers, not {allowed}")
        return values

    def number(self, name: str) -> float:
        return float(self.numbers(name, 1)[0])

    def text(self, name: str) -> str:
        return self._node(name).string()

    def _node(self, name: str) -> cv2.FileNode:
        if name not in self.names:
            raise bad_rig(self.source_name, f"{name} is missing")
        return self._storage.getNode(name)
