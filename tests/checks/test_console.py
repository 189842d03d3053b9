"""The console, as a user works it in Chromium."""

import contextlib
import os
import pathlib
import re
import shutil

import harness
import pytest
import synthetic
from playwright.sync_api import expect, sync_playwright

ADMIN, PREDICTOR = "admin-token-of-the-test", "predict-token-of-the-test"
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        # No name resolves, so the browser can reach nothing but the test's server.
        flags = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@contextlib.contextmanager
def visit(browser, server, place="", width=1200):
    """Fails if a script does, or the security policy has to step in."""
    with browser.new_page(viewport={"width": width, "height": 900}) as page:
        problems = []
        page.on("pageerror", problems.append)
        page.on("console", lambda line: "Failed to load resource" in line.text or problems.append(line.text))
        page.goto(f"http://{server.http}/{place}")
        yield page
        assert problems == []
        assert not re.search("undefined|NaN", page.inner_text("main"))


def keep_screenshot(page, name, **options):
    if folder := os.environ.get("SCORENET_SCREENSHOTS"):
        page.screenshot(path=pathlib.Path(folder, name), **options)


def test_a_loan_is_scored_by_keyboard_as_the_command_line_scores_it(browser, server, loans):
    for _ in range(2):
        server.run("train", "loans", loans, "--label", "status", "--positive", "bad", "--scorecard", "600,50,20")
    rows = synthetic.read(loans)
    row, answer = next(
        pair
        for pair in zip(rows, server.predict("loans", loans, "--explain"), strict=True)
        if pair[1]["label"] == "bad"
    )
    with visit(browser, server) as page:
        expect(page.get_by_role("link", name="loans")).to_be_visible()
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", name="loans, version 2")).to_be_visible()
        page.keyboard.press("Tab")
        for name in page.locator("form.card label").all_inner_texts():
            page.keyboard.press("Tab")
            page.keyboard.type(row[name.strip()])
        page.keyboard.press("Enter")
        expect(page.locator(".result")).to_contain_text(f"bad {100 * answer['probabilities']['bad']:.1f}%")
        expect(page.locator(".result td").first).to_have_text(answer["explanation"]["reasons"][0]["field"])
        for title in ["ROC curve", "Importance", "PSI"]:
            expect(page.locator("main")).to_contain_text(title)
        assert int(page.get_attribute("body", "data-charts")) == page.locator("canvas").count() > 10
        keep_screenshot(page, "console.png")
        page.get_by_role("textbox", name="income").fill("23.800")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text('field "income"')


def test_tokens_are_asked_for_and_only_an_admin_rolls_back(browser, tmp_path, loans, monkeypatch):
    monkeypatch.setenv("SCORENET_TOKEN", ADMIN)
    with harness.Server(
        tmp_path / "server", *harness.HTTP, "--admin-token", ADMIN, "--predict-token", PREDICTOR
    ) as server:
        for label in ("status", "status", "home"):
            server.attempt("train", "m", loans, "--label", label)
        with visit(browser, server, "#/m") as page:

            def answer(question, typed=""):
                expect(page.get_by_role("dialog")).to_contain_text(question)
                page.keyboard.type(typed)
                page.keyboard.press("Enter")

            answer("needs a token", "wrong")
            answer("does not know that token", PREDICTOR)
            page.get_by_role("button", name="Roll back to 1").click()
            answer("in place of version 2")
            assert server.json("show", "m")["version"] == 2
            answer("admin's token", ADMIN)
            expect(page.get_by_role("heading", name="m, version 1")).to_be_visible()
            page.get_by_role("button", name="Promote 3").click()
            answer("in place of version 1")
            expect(page.get_by_role("dialog")).to_contain_text("would break callers")
            page.keyboard.press("Escape")
            assert server.json("show", "m")["version"] == 1
            page.get_by_role("button", name="Forget the token").click()
            expect(page.get_by_role("dialog")).to_contain_text("needs a token")


def test_users_text_stays_text_on_a_narrow_screen(browser, server, tmp_path):
    reviews = harness.sample(tmp_path / "reviews.csv", "reviews", 2000)
    reviews.write_text(reviews.read_text().replace("text", MARKUP, 1).replace("negative", MARKUP))
    server.run("train", "m", reviews, "--label", "sentiment")
    with visit(browser, server, "#/m", width=360) as page:
        page.get_by_role("textbox").fill("The battery was not good")
        page.get_by_role("button", name="Score").click()
        expect(page.locator(".result .figure")).to_have_text(MARKUP)
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        keep_screenshot(page, "narrow.png")


def test_a_vector_is_scored_and_an_unknown_model_is_named(browser, server):
    server.post("/v1/models/m:train", {"rows": {"dense": [[0, 1], [1, 0]] * 9, "labels": ["no", "yes"] * 9}})
    with visit(browser, server, "#/m") as page:
        page.get_by_role("textbox").fill("[1, 0]")
        page.get_by_role("button", name="Score").click()
        expect(page.locator(".result .figure")).to_have_text("yes")
        page.goto(f"http://{server.http}/#/absent")
        expect(page.get_by_role("alert")).to_contain_text('no model "absent"')


def test_an_auditor_sees_the_history_the_split_the_months_and_a_decision(browser, server, loans):
    for promotion in ("always", "never"):
        server.run(
            "train", "m", loans, "--label", "status", "--positive", "bad", "--promote", promotion, "--note", MARKUP
        )
    server.run("record", "m", "--id", "loan_id")
    server.run("split", "m@2", "--share", 0.1)
    answer = server.predict("m", loans, "--explain")[0]
    server.run("outcomes", "m", loans)
    with visit(browser, server, "#/m") as page:
        expect(page.locator("main")).to_contain_text("Version 2 answers 10% of the ids")
        page.get_by_role("button", name="Score").click()
        expect(page.locator(".result .figure")).to_be_visible()
        page.get_by_role("link", name="History and decisions").click()
        expect(page.get_by_role("cell", name=MARKUP)).to_have_count(2)
        page.get_by_role("textbox", name="Id").fill("L0000001")
        page.keyboard.press("Enter")
        expect(page.locator("main")).to_contain_text(f"bad {100 * answer['probabilities']['bad']:.1f}%")
        page.get_by_role("button", name="Measure").click()
        expect(page.get_by_role("cell", name="1,500", exact=True)).to_be_visible()
        assert page.locator("canvas").count() == 2
        keep_screenshot(page, "audit.png", full_page=True)
