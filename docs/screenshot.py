"""Take docs/report.png from the demo's report: `python -m docs.screenshot`. Needs `chromium` on PATH."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

WIDTH = 1100


def take_screenshot() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        for arguments in (["demo", "."], ["report", "-o", "report.html"]):
            command = [sys.executable, "-m", "vcsdd", *arguments]
            subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 800})
        page.goto(Path(folder, "report.html").as_uri())
        bottom = page.locator(".survivor").first.evaluate("(card) => card.getBoundingClientRect().bottom")
        clip = {"x": 0, "y": 0, "width": WIDTH, "height": bottom + 10}
        page.screenshot(path=Path(__file__).with_name("report.png"), full_page=True, clip=clip)


if __name__ == "__main__":
    take_screenshot()
