"""The page as Chromium lays it out. It may run no script itself, so an outer page frames it and measures it."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest
from report.made_up_runs import MARKUP, made_up_page

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", "--allow-file-access-from-files",
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]  # fmt: skip
MEASURE = """
function measure(frame) {
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  const foldedAtFirst = !page.querySelector("#constraints li").checkVisibility();
  all("summary").forEach(summary => summary.click());
  const sticksOut = text => {
    const own = text.getBoundingClientRect(), chart = text.closest("svg").getBoundingClientRect();
    return own.left < chart.left || own.right > chart.right || own.top < chart.top || own.bottom > chart.bottom;
  };
  return {
    title: page.title,
    heading: page.querySelector("h1").innerText,
    foreign: all("script, img, link, iframe, [style]").length,
    loadedImages: all("img").filter(image => image.naturalWidth).length,
    figures: frame.contentWindow.getComputedStyle(page.querySelector(".figures")).display,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    chartWidths: all(".charts svg").map(chart => chart.getBoundingClientRect().width),
    clipped: all(".charts text").filter(sticksOut).map(text => text.textContent),
    graphTexts: all("#graph text").map(text => text.textContent),
    deadLinks: all("a").filter(link => !page.getElementById(link.hash.slice(1))).length,
    unfolds: foldedAtFirst && page.querySelector("#constraints li").checkVisibility(),
  };
}
onload = () => {
  const frames = [...document.querySelectorAll("iframe")];
  document.querySelector("pre").textContent = JSON.stringify(Object.fromEntries(frames.map(f => [f.id, measure(f)])));
};
"""

pytestmark = pytest.mark.skipif(not BROWSER, reason="no chromium, chromium-browser or google-chrome on PATH")


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser")
    (folder / "dot.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>')
    large = made_up_page(names=[f"{'long' * 20}{n}" for n in range(40)], folds=3, stages=(3, 1), text="w" * 200)
    tampered = made_up_page().replace("</main>", "<script>document.title='ran'</script><img src=dot.svg></main>")
    pages = {
        "desktop": (large, 1200),
        "phone": (large, 360),
        "markup": (made_up_page(names=(MARKUP, "<b>dog</b>"), text=MARKUP), 1200),
        "tampered": (tampered, 1200),
        "unguarded": (re.sub("<meta http-equiv[^>]*>", "", tampered), 1200),
    }
    for name, (page, _) in pages.items():
        (folder / f"{name}.html").write_text(page, encoding="utf-8")
    frames = "".join(f"<iframe id={name} src={name}.html width={own[1]}></iframe>" for name, own in pages.items())
    (folder / "outer.html").write_text(f"<!DOCTYPE html><pre></pre>{frames}<script>{MEASURE}</script>")
    command = [BROWSER, *FLAGS, f"--user-data-dir={folder / 'profile'}", "--dump-dom", (folder / "outer.html").as_uri()]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)
    measured = re.search("<pre>(.+?)</pre>", done.stdout)
    assert measured, f"the browser measured nothing:\n{done.stderr[-2000:]}"
    return json.loads(html.unescape(measured[1]))


@pytest.mark.slow
@pytest.mark.parametrize("screen", ["desktop", "phone"])
def test_the_page_is_styled_and_fits_the_screen(seen, screen):
    page = seen[screen]
    assert page["figures"] == "grid"
    assert page["overflow"] == 0
    assert len(page["chartWidths"]) == 4 and min(page["chartWidths"]) > 300
    assert page["clipped"] == []


def test_links_and_folds_work(seen):
    assert seen["desktop"]["deadLinks"] == 0
    assert seen["desktop"]["unfolds"]


def test_markup_is_shown_as_text(seen):
    page = seen["markup"]
    assert page["foreign"] == 0
    assert page["heading"] == MARKUP and page["title"].startswith(MARKUP)
    assert "<b>dog</b>" in page["graphTexts"]


def test_the_policy_stops_scripts_and_loads_that_would_otherwise_happen(seen):
    assert (seen["unguarded"]["title"], seen["unguarded"]["loadedImages"]) == ("ran", 1)
    assert seen["tampered"]["title"] != "ran" and seen["tampered"]["loadedImages"] == 0
