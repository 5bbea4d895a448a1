"""The man page and the pages of the docs agree with the product."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import tenview as tv

ROOT = Path(__file__).parents[2]
MAN_PAGE = ROOT / "cli" / "tenview.1"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def options_in(text):
    return set(re.findall(r"--[a-z][a-z-]*", text))


@pytest.fixture
def man_page():
    subprocess.run(["mandoc", "-Tlint", "-Wwarning", MAN_PAGE], check=True)
    text = subprocess.check_output(["mandoc", "-Tascii", "-Owidth=500", MAN_PAGE], text=True)
    return re.sub(".\b", "", text)


def test_the_man_page_has_the_commands_and_options_of_the_program(man_page, cli):
    overview = cli("--help").stdout
    commands = re.findall(r"^  (\w+) ", overview, re.M)
    assert re.findall(r"^   ([a-z]+)$", man_page, re.M) == commands
    helps = [cli(command, "--help").stdout for command in commands]
    assert options_in(man_page) == options_in(" ".join([overview, *helps]))


def test_the_examples_of_the_man_page_run(man_page, build, in_folder):
    tv.save("volume.npy", np.ones((40, 50, 60), "float32"))
    tv.save("model/", {"mlp.weight": np.ones((8, 8), "float32")})
    examples = re.findall(r"^ +tenview (.*)", man_page.partition("EXAMPLES")[2], re.M)
    assert examples
    for arguments in examples:
        subprocess.run(f"'{build}/bin/tenview' {arguments}", shell=True, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_names_in_a_page_exist(page):
    headers = " ".join(header.read_text() for header in (ROOT / "include").rglob("*.h"))
    c_name = r"\b(?:tv|TV)_\w+"
    text = page.read_text()
    assert set(re.findall(c_name, text)) - set(re.findall(c_name, headers)) == set()
    for variable, owner in ("tv", tv), ("v", tv.View):
        assert set(re.findall(rf"\b{variable}\.(\w+)", text)) - set(dir(owner)) == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_of_a_page_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
