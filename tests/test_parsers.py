"""Every parser of ours answers a damaged file with a result or a named error, and nothing else."""

import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stereoface.capture.profiles import parse_camera, read_profile
from stereoface.errors import StereofaceError
from stereoface.geometry.board import parse_board
from stereoface.geometry.rig_file import read_rig
from stereoface.geometry.rig_import import import_rig
from stereoface.imaging.annotations import read_points
from stereoface.imaging.manifests import read_manifest
from stereoface.imaging.reading import encode_image, read_grey
from stereoface.imaging.roles import parse_roles
from stereoface.workflows.comparing import compare

ROOT = Path(__file__).parents[1]
RIG = (ROOT / "sample_pairs/rig.yaml").read_bytes()
RESULT = json.dumps({"pair": "a/b.png", "u_mm": [[1.5, 2]], "list": [{"name": "x", "cl": 0.5}]})
PICTURE = np.random.default_rng(0).integers(0, 256, (9, 12), np.uint8)
FILES = {
    **{
        f"{bits}{suffix}": (encode_image(suffix, PICTURE.astype(f"uint{bits}")), read_grey)
        for bits, suffixes in ((8, ".png .jpg .tif .bmp .pgm"), (16, ".png .tif"))
        for suffix in suffixes.split()
    },
    "m.csv": (b'person,first,second,rig\n"Ng, Al",a.png,b.png,r.yaml\n', read_manifest),
    "a.asf": (
        (ROOT / "sample_pairs/faces/p000/0_upper.asf").read_bytes(),
        lambda path: read_points(path, (640, 480)),
    ),
    "a.pts": (b"version: 1\nn_points: 2\n{\n1 2\n3 4\n}\n", lambda p: read_points(p, (9, 9))),
    "rig.yaml": (RIG, read_rig),
    "foreign.yml": (RIG, lambda path: import_rig([path])),
    "door.toml": ((ROOT / "hardware/door.toml").read_bytes(), read_profile),
    "r.jsonl": (RESULT.encode(), lambda path: compare(path.with_name("clean"), path)),
}
WORDS = [
    (b"chessboard:9x6:18", parse_board),
    (b"charuco:4x5:54:40.5:DICT_4X4_1000", parse_board),
    (b"cam1,cam2", parse_roles),
    (b"pylon:4001,4002", parse_camera),
]
PIECES = [*(bytes([c]) for c in b'\0\n\r\t ,;:"{}[]#-.0x\xff'), b"", b"nan", b"1e999", b"9" * 400]
edits = st.lists(
    st.tuples(st.integers(0, 999), st.integers(0, 12), st.sampled_from(PIECES)),
    min_size=1,
    max_size=3,
)


def edited(content, changes):
    for per_mille, removed, piece in changes:
        at = per_mille * len(content) // 1000
        content = content[:at] + piece + content[at + removed :]
    return content


@pytest.mark.parametrize("name", FILES)
def test_files(tmp_path, name):
    clean, parse = FILES[name]
    for file in ("clean", name):
        (tmp_path / file).write_bytes(clean)
    parse(tmp_path / name)

    @given(edits)
    @settings(max_examples=80)
    def check(changes):
        (tmp_path / name).write_bytes(edited(clean, changes))
        try:
            parse(tmp_path / name)
        except StereofaceError as error:
            assert name in error.message

    check()


@pytest.mark.parametrize(("clean", "parse"), WORDS)
@given(changes=edits)
def test_options(clean, parse, changes):
    with suppress(StereofaceError):
        parse(edited(clean, changes).decode(errors="surrogateescape"))
