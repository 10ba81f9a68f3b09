"""The manual's commands exist, its examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from stereoface.cli.app import build_app
from stereoface.imaging.reading import read_grey, write_image

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [
        shlex.split(line, comments=True)[1:] for line in lines if line.startswith("stereoface ")
    ]


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    monkeypatch.setenv("STEREOFACE_KEY_FILE", str(tmp_path / "key"))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@each_page
def test_every_command_and_option_exists(page):
    inline = re.findall(r"`stereoface ([a-z][^`]*)`", page.read_text(encoding="utf-8"))
    program = typer.main.get_command(build_app())
    for words in [*commands(page), *map(str.split, inline)]:
        command, rest = program, list(words)
        while hasattr(command, "commands") and rest and not rest[0].startswith("-"):
            assert rest[0] in command.commands, words
            command = command.commands[rest.pop(0)]
        known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
        assert set(re.findall(r"(?<![\w-])--[\w-]+", " ".join(rest))) <= {*known, "--help"}, words


def test_the_reference_names_every_command():
    reference = (ROOT / "docs/command-line.md").read_text(encoding="utf-8")
    offered = typer.main.get_command(build_app()).commands
    shown = [name for name, command in offered.items() if not command.hidden]
    assert [name for name in shown if not re.search(rf"`{name}[ `]", reference)] == []


@each_page
def test_links_lead_to_a_file_and_a_heading(page):
    text = page.read_text(encoding="utf-8")
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            slugs = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in slugs, file


def test_the_shell_examples_run_one_after_another(scratch, samples):
    shutil.copytree(samples / "board", "boards")
    later = shutil.ignore_patterns("2_*")
    for person, name in (("p001", "Ann"), ("p002", "Bob")):
        shutil.copytree(samples / "faces" / person, f"people/{name}", ignore=later)
    for role in ("upper", "lower"):
        for copy, original in (("visit/0", "faces/p001/2"), ("today", "board/03")):
            image = read_grey(samples / f"{original}_{role}.jpg")
            write_image(scratch / f"{copy}_{role}.png", image)
    filled_in = {"SITE": "site", "PATH": "visit", "FOLDER": "people", "7": "2"}
    # These remake shipped files, repeat a step, or need an earlier receipt or a terminal.
    not_here = {"simulate", "init", "--receipt", "--erase", "restore"}
    first, *others = "command-line", "calibrating", "measuring", "conformal", "security"
    examples = commands(ROOT / f"docs/{first}.md")[:4] + [
        words
        for name in others
        for words in commands(ROOT / f"docs/{name}.md")
        if not not_here & {*words}
    ]
    assert len(examples) > 15
    for words in examples:
        arguments = [filled_in.get(word, word) for word in words]
        arguments += ["--yes"] * ("--prune" in words)  # a terminal would be asked
        done = CliRunner().invoke(build_app(), arguments, input="a long enough passphrase\n")
        assert done.exit_code == 0, (words, done.stderr)


@pytest.mark.parametrize(
    ("page", "number", "printed"),
    [("command-line", 0, "grant p003"), ("simulator", 0, "(58, 3)"), ("cameras", 1, "")],
)
def test_the_python_examples_run(scratch, capsys, page, number, printed):
    exec(blocks(ROOT / f"docs/{page}.md", "python")[number], {})
    assert printed in capsys.readouterr().out
