import pytest

from stereoface.errors import StereofaceError
from stereoface.imaging.manifests import read_manifest
from stereoface.imaging.pairs import Pair


def read(folder, content):
    (folder / "m.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_manifest(folder / "m.csv")


@pytest.mark.parametrize(
    "text",
    [
        "person,first,second,rig\nZoë,a/1.png,a/2.png,r.yaml\n",
        "\ufeffPerson;First image;Second image;Rig\r\nZoë;a\\1.png;a\\2.png;r.yaml\r\n;;;\r\n",
        "sep=;\nStudy, 2nd visit\n\nname;upper;lower;rig file;note\nZoë;a/1.png;a/2.png;r.yaml;x\n",
        "rig\tright\tleft\tsubject\nr.yaml\ta/2.png\ta/1.png\tZoë",
        '"person", "image1", "image2", "rig",\r" Zoë ", "a/1.png", "a/2.png", "r.yaml",\r',
        "Participant;Camera 1;Camera 2;Calibration file\nZoë;a/1.png;a/2.png;r.yaml",
        "name,left_filename,Right file name,rig\nZoë,a/1.png,a/2.png,r.yaml",
    ],
)
def test_as_spreadsheets_save_it(tmp_path, text):
    files = tmp_path / "a/1.png", tmp_path / "a/2.png"
    assert read(tmp_path, text) == [Pair(*files, "Zoë", tmp_path / "r.yaml")]


def test_names_stay_text_and_a_bad_row_fails_alone(tmp_path):
    rows = ["person,first,second", "007,a,b", '"Ng, Al",c,d', "Ng, Al,e,f", "NA,g", "=1+1,h,h"]
    first, second, *failures = read(tmp_path, "\n".join(rows))
    assert (first.person, second.person) == ("007", "Ng, Al")
    assert [failure.error.split(", ")[1][:6] for failure in failures] == [
        f"line {n}" for n in (4, 5, 6)
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("ann,a.png,b.png\n", "no header row"),
        ("person,first,second\nZoë,a,b".encode("cp1252"), "UTF-8"),
        ("person,first,second\nZoë,a,b".encode("utf-16"), "UTF-8"),
        ("person,cam0,cam1,cam2\n", "three cameras"),
        ("person,first,second,Person\n", "two columns"),
    ],
)
def test_an_ambiguous_file_names_its_cause(tmp_path, content, cause):
    with pytest.raises(StereofaceError, match=cause):
        read(tmp_path, content)
