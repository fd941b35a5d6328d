"""The manual's examples run, its links lead somewhere, and its reference is that of today's settings."""

import re
import subprocess
import sys
import warnings

import pytest

from splinetools.batch.binding import Scope
from splinetools.batch.checking import check_steps
from splinetools.batch.job import read_job
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda page: page.name
    )


@pages_with("python")
def test_the_examples_run_in_order_without_a_warning(page, tmp_path, monkeypatch):
    import splinetools as st

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PWD", str(tmp_path))
    names = {}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for block in blocks(page, "python"):
            exec(compile(block, page.name, "exec"), names)
    assert [str(each.message) for each in caught if each.category is st.SplineToolsWarning] == []


@pages_with("toml")
def test_the_jobs_pass_the_check(page, tmp_path):
    for block in blocks(page, "toml"):
        (tmp_path / "job.toml").write_text(block, encoding="utf-8")
        job = read_job(tmp_path / "job.toml")
        assert job.steps
        check_steps(Scope(job, {"file": "track.csv", "stem": "track"}), None)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), anchor


def test_the_reference_is_current():
    program = "import reference; print(reference.page() == reference.PAGE.read_text(encoding='utf-8'))"
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=ROOT / "scripts", capture_output=True, text=True
    )
    assert "True" in done.stdout, f"Run scripts/reference.py. {done.stderr}"
