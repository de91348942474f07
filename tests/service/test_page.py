"""The page, in headless Chromium."""

import json
import os
import shutil
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from examples.local_service import SERVE, local_service
from tests.support import NEWS_TEXTS, TICKET_TEXTS

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH")
MARKUP = "🙂🙂 <img src=x onerror=alert(1)> <b>my card</b> hasn't arrived $(echo a) &amp; `b` \\ \""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    """On a phone's screen. It must raise no error or dialog, and ask no other host."""
    opened, faults, addresses = browser.new_page(viewport={"width": 360, "height": 640}), [], []
    expect.set_options(timeout=30_000)
    for event in ("pageerror", "dialog"):
        opened.on(event, lambda fault: faults.append(fault))
    opened.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    opened.on("request", lambda request: addresses.append(request.url))
    yield opened
    opened.close()
    assert faults == []
    assert all(address.startswith(("http://127.0.0.1:", "data:")) for address in addresses)


def test_by_keyboard_it_shows_the_models_own_answers(page, service, summarizer, classifier):
    texts = [NEWS_TEXTS[0], MARKUP]
    page.goto(service.url)
    expect(page.get_by_label("Most words")).to_be_visible()
    for presses, typed in ((2, "\n\n".join(texts)), (3, "6")):
        for _ in range(presses):
            page.keyboard.press("Tab")
        page.keyboard.insert_text(typed)
    page.keyboard.press("Enter")

    summaries = summarizer.summarize(texts, max_words=6, explain=True)
    labels = classifier.classify(texts, explain=True)
    expect(page.locator(".summary")).to_have_text([result.summary for result in summaries])
    cards = page.locator("article").all()
    for card, text, summary, label in zip(cards, texts, summaries, labels, strict=True):
        assert card.locator(".source").text_content() == text
        spans = sorted(label.explanation, key=lambda evidence: evidence.span)
        assert card.locator("mark").all_text_contents() == [evidence.text for evidence in spans]
        bars = card.locator("progress").evaluate_all("all => all.map(b => [b.ariaLabel, b.value])")
        assert bars == [list(score) for score in label.scores.items()]
        read = [text[start:end] for start, end in summary.explanation.source_spans]
        assert card.locator("thead th").all_text_contents() == read
        cells = card.locator("tbody td")
        weights = cells.evaluate_all("all => all.map(c => +c.style.getPropertyValue('--weight'))")
        assert weights == [w for word in summary.explanation.words for w in word.attention]
        assert len(set(cells.evaluate_all("a => a.map(c => getComputedStyle(c).background)"))) > 2
    assert page.locator("main img, main b").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    local = os.environ | {"NO_PROXY": "127.0.0.1"}
    commands = page.locator("#curl").text_content().split("\n\n")
    for command, results in zip(commands, (summaries, labels), strict=True):
        reply = json.loads(subprocess.check_output(command, shell=True, env=local))
        assert reply["results"] == [result.model_dump(mode="json") for result in results]


def test_the_api_docs_are_one_click_away(page, service):
    page.goto(service.url)
    page.get_by_role("link", name="API docs").click()
    expect(page.get_by_text("Summarize texts")).to_be_visible()


def test_it_asks_for_the_key_and_offers_only_what_is_served(page, desk):
    keyed = os.environ | {"GISTLINE_API_KEY": "open-sesame"}
    with local_service([*SERVE, "--classifier", desk], env=keyed) as service:
        page.goto(service.url)
        expect(page.get_by_role("status")).to_contain_text("needs its API key")
        page.get_by_label("Texts", exact=True).fill(TICKET_TEXTS[0])
        for key, status in (("wrong", "is wrong"), ("open-sesame", f"Answered by {desk}")):
            page.get_by_label("API key").fill(key)
            page.get_by_role("button", name="Run").click()
            expect(page.get_by_role("status")).to_contain_text(status)
        expect(page.get_by_label("Most words")).to_be_hidden()
        assert "$GISTLINE_API_KEY" in page.locator("#curl").text_content()
        assert "open-sesame" not in page.content()
