import os
import stat

import pytest

from stereoface.errors import StereofaceError
from stereoface.files import load_arrays, require_writable, write_whole

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs links, modes and pipes")


def test_a_replaced_file_stays_private_and_linked(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(mode=0o600)
    link.symlink_to(real)
    write_whole(link, b"new")
    assert (real.read_bytes(), stat.S_IMODE(real.stat().st_mode)) == (b"new", 0o600)
    assert link.is_symlink()
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("write", [require_writable, lambda path: write_whole(path, b"")])
def test_what_is_no_file_is_never_replaced_by_one(tmp_path, write):
    os.mkfifo(pipe := tmp_path / "pipe")
    for path, cause in ((pipe, "not a file"), (tmp_path, "is a folder")):
        with pytest.raises(StereofaceError, match=cause):
            write(path)
    assert pipe.is_fifo()


def test_a_pipe_given_as_a_model_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(StereofaceError, match="not a file"):
        load_arrays(tmp_path / "pipe", "model", 1)
