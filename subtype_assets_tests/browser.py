"""A real browser: Chromium or Chrome, found on PATH."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@contextmanager
def open_page(width=1280, height=900):
    path = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if not path:
        pytest.skip("no Chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_QUIET)
        try:
            yield browser.new_page(viewport={"width": width, "height": height})
        finally:
            browser.close()


def cut_off(page):
    """The figures and tables on show of which a part lies beyond the edge."""
    return page.evaluate(
        """async () => {
            await new Promise(requestAnimationFrame); // by then a resize has been handled
            return [...document.querySelectorAll(".scroll")]
                .filter((box) => box.scrollWidth > box.clientWidth + 1)
                .map((box) => box.parentNode.dataset.name ?? "unnamed");
        }"""
    )


def check_report(path):
    """At desktop and phone width: no error, request, dialog, broken image or part cut off.

    Gives the page's text.
    """
    with open_page() as page:
        faults = []
        page.on("console", lambda m: m.type in ("error", "warning") and faults.append(m.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append("a dialog opened"), dialog.dismiss()))
        own = (path.as_uri(), "data:")
        page.on("request", lambda r: r.url.startswith(own) or faults.append(r.url))
        page.goto(path.as_uri())
        for width in (1280, 390):
            page.set_viewport_size({"width": width, "height": 900})
            assert not (page.locator("#findings").count() and cut_off(page))
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
        assert not faults
        return page.locator("main").text_content()
