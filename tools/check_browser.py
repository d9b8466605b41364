"""Open a report in a real browser, narrow and wide and in both themes, and keep screenshots.

python tools/check_browser.py results/report.html build/browser
"""

import csv
import itertools
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from playwright.sync_api import Browser, Page, sync_playwright

WIDTHS = (390, 1280)
THEMES: tuple[Literal["light", "dark"], ...] = ("light", "dark")
_BROWSERS = ("chromium", "chromium-browser", "google-chrome")
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
_MID_GREY = 128
_BACKGROUND = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])"
_OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


def find_browser() -> str:
    found = next(filter(None, map(shutil.which, [os.environ.get("CHROMIUM", ""), *_BROWSERS])), None)
    return found or sys.exit("No Chromium was found: install it, or name its program in CHROMIUM.")


def download(page: Page, link: str, folder: Path, index: int = 0) -> Path:
    with page.expect_download() as started:
        page.locator(link).nth(index).click()
    path = folder / Path(started.value.suggested_filename).name
    started.value.save_as(path)
    return path


def download_faults(page: Page, folder: Path) -> Iterator[str]:
    """Of the longest table, and of the first figure."""
    totals = page.eval_on_selector_all("details[data-rows]", "tables => tables.map(each => +each.dataset.rows)")
    if not totals:
        yield "the page has no table"
        return
    path = download(page, "details[data-rows] a[download$='.csv']", folder, totals.index(max(totals)))
    with path.open(encoding="utf-8", newline="") as file:
        rows = len(list(csv.reader(file))) - 1
    print(f"  downloaded {path.name}: {rows:,} of {max(totals):,} rows")
    if rows != max(totals):
        yield f"{path.name} has {rows:,} rows, where the page says {max(totals):,}"
    for suffix, start in (("png", b"\x89PNG"), ("pdf", b"%PDF")) if page.locator("figure").count() else ():
        if not download(page, f"figure a[download$='.{suffix}']", folder).read_bytes().startswith(start):
            yield f"a figure's {suffix} is not one"


def check(browser: Browser, report: Path, folder: Path, width: int, theme: Literal["light", "dark"]) -> list[str]:
    page, faults = browser.new_page(viewport={"width": width, "height": 900}, color_scheme=theme, offline=True), []
    address = report.resolve().as_uri()
    page.on("console", lambda said: faults.append(f"console: {said.text}") if said.type == "error" else None)
    page.on("pageerror", lambda error: faults.append(f"script: {error}"))
    page.on("request", lambda asked: None if asked.url == address else faults.append(f"it asks for {asked.url[:80]}"))
    page.goto(address)
    page.screenshot(path=folder / f"{width}-{theme}-top.png")
    page.eval_on_selector_all("details", "all => all.forEach(each => each.open = true)")
    for number, section in enumerate(page.locator("section").all(), 1):
        section.screenshot(path=folder / f"{width}-{theme}-section-{number}.png")
    if (overflow := page.evaluate(_OVERFLOW)) > 0:
        faults.append(f"the page scrolls sideways by {overflow} px")
    if (page.evaluate(_BACKGROUND) < _MID_GREY) != (theme == "dark"):
        faults.append(f"the background is not {theme}")
    if not page.evaluate("[...document.images].every(each => each.naturalWidth > 0)"):
        faults.append("a figure does not load")
    faults += download_faults(page, folder)
    page.close()
    return faults


def main(report: Path, folder: Path) -> int:
    if not report.is_file():
        sys.exit(f"There is no {report}: run `make` first.")
    folder.mkdir(parents=True, exist_ok=True)
    failed = False
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_browser(), args=_QUIET)
        for width, theme in itertools.product(WIDTHS, THEMES):
            print(f"{width} px, {theme}")
            faults = check(browser, report, folder, width, theme)
            print("\n".join(f"  FAULT: {fault}" for fault in faults) or "  no faults")
            failed |= bool(faults)
    print(f"The screenshots are in {folder}.")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
