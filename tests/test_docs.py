"""The manual's `sh` and `python` blocks run, in order, in one folder a page."""

import inspect
import json
import re
import shlex
from pathlib import Path

import pytest
import typer

import playprint
from playprint.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(
        r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            program, *arguments = shlex.split(line, comments=True)
            result = cli(*arguments)  # in this process, which has already imported everything
            assert program == "playprint" and result.exit_code == 0, f"{line}\n{result.stderr}"


def test_links_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                slugs = [
                    re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles
                ]
                assert anchor in slugs, f"{page.name}: {path}#{anchor}"


def test_the_examples_import_no_submodule():
    for page in PAGES:
        for _, code in examples(page):
            assert not re.search(r"(import|from) playprint\.", code), page.name


def test_the_readme_lists_every_page():
    listed = re.findall(r"\]\(docs/([\w-]+\.md)\)", PAGES[0].read_text("utf-8"))
    assert set(listed) == {page.name for page in PAGES[1:]}


@pytest.mark.parametrize("release", ["format-1", "format-2"])
def test_the_reference_has_every_released_json_key(release):
    surface = json.loads((ROOT / "tests/release" / release / "surface.json").read_text("utf-8"))
    from_the_log = re.compile(r"^(actions|labels|fields)\.|probabilities\.")
    paths = [path for paths in surface["json"].values() for path in paths]
    keys = {path.split(".")[-1] for path in paths if not from_the_log.search(path)}
    words = re.findall(r"\w+", (ROOT / "docs" / "reference.md").read_text("utf-8"))
    assert keys - set(words) == set()


def test_the_reference_has_every_flag_name_and_argument():
    def flags(command):
        yield from (
            parameter.opts[0] for parameter in command.params if parameter.opts[0][0] == "-"
        )
        for inner in getattr(command, "commands", {}).values():
            yield from flags(inner)

    words = {*flags(typer.main.get_command(app)), *playprint.__all__}
    for name in playprint.__all__:
        public = getattr(playprint, name)
        if inspect.isfunction(public) or hasattr(public, "fit"):
            words |= set(inspect.signature(public).parameters)
    reference = (ROOT / "docs" / "reference.md").read_text("utf-8")
    assert sorted(word for word in words if word not in reference) == []
