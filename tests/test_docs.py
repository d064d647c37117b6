"""The docs name every setting and status, their links lead somewhere, and their Python runs."""

import re

import pytest

from parsewave.pipelines.config import setting_names
from parsewave.status import Status
from tests.support import ROOT

PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("parsewave/**/README.md")]


def test_every_setting_and_status_is_documented():
    config, files = (
        (ROOT / "docs" / name).read_text("utf-8") for name in ("config.md", "files.md")
    )
    settings = [name for name in setting_names() if not name.startswith("stories.")]
    assert [name for name in settings if f"`{name}`" not in config] == []
    assert [status for status in Status if f"`{status}`" not in files] == []


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page}: {target}"


@pytest.mark.parametrize("page", ["models.md", "parsec.md", "statistics.md"])
def test_python_examples_run(page, capsys):
    for code in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S):
        exec(code, {})
    assert capsys.readouterr().out
