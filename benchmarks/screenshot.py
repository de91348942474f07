"""Takes the README's picture of the page: python -m benchmarks.screenshot"""

import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

from examples.local_service import local_service

PICTURE = Path(__file__).parent.parent / "docs" / "page.png"
TEXT = (
    "The cash machine in Orvalle kept my card on Monday evening, and the branch says that it "
    "cannot return it."
)

if __name__ == "__main__":
    with local_service() as service, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 900, "height": 600})
        page.goto(service.url)
        page.get_by_label("Texts", exact=True).fill(TEXT)
        page.get_by_label("Most words").fill("8")
        page.get_by_role("button", name="Run").click()
        page.locator("article").wait_for()
        page.screenshot(path=PICTURE, full_page=True)
