"""The three jobs that the dashboard is for, each from start to end in a real browser."""

import re

import httpx
import pandas as pd
import pytest
from browsing import LAPTOP, PHONE, chromium, offline_tab, settle, visit
from planted import fortnight
from playwright.sync_api import expect

from benchmarks.serving import serving


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    """Serve the dashboard from an empty folder, and give its port."""
    with serving(tmp_path_factory.mktemp("server")) as port:
        yield port


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def button(page, name):
    return page.get_by_role("button", name=name).first


def pick(page, label, option):
    page.get_by_role("combobox", name=re.compile(f"{label}$")).click()
    page.get_by_role("option", name=option).click()


def answered(page, answer):
    """The answer shows without scrolling, and no switch has views cut off."""
    settle(page, answer)
    expect(answer.first).to_be_in_viewport(ratio=0.99)
    cut = "all => all.filter(it => it.scrollWidth > it.clientWidth + 1).map(it => it.innerText)"
    assert page.locator("[data-testid=stMain], [role=radiogroup]").evaluate_all(cut) == []


def made(page, label):
    """The text of the file that the open Report menu makes."""
    button(page, label).click()
    with page.expect_download() as download:
        button(page, re.compile(r"Download \w.*\d{4}\.")).click()
    return download.value.path().read_text("utf-8")


def messy_file(path):
    """As a European spreadsheet saves it, with a row that has no text."""
    posts = fortnight()
    table = pd.DataFrame(
        {
            "Créé le": posts["time"].dt.strftime("%d/%m/%Y %H:%M"),
            "Message": posts["text"].mask(posts.index == 5),
            "Latitude": posts["lat"],
            "Longitude": posts["lon"],
            "User": posts["author"],
        }
    )
    table.to_csv(path, sep=";", decimal=",", encoding="cp1252", index=False)
    return len(table)


def test_an_analyst_takes_a_messy_file_to_a_figure(browser, port, tmp_path):
    rows = messy_file(path := tmp_path / "export.csv")
    with offline_tab(browser, port, "data", **LAPTOP) as page:
        settle(page, page.get_by_text("No post in it is real"))
        page.locator("input[type=file]").first.set_input_files(path)
        coverage = page.get_by_text(f"export.csv · {rows - 1:,} posts · 3–16 Jun 2024")
        settle(page, coverage)
        answered(page, button(page, "Download the rows left out"))
        expect(page.get_by_text("Invented sample")).to_have_count(0)

        page.get_by_role("link", name="See what is happening").click()
        flood = page.locator(".summary", has_text="flood")
        answered(page, flood.filter(has_text="Pittsburgh"))
        visit(page, "Topics", "What are the topics?", cloud := page.locator(".cloud"))
        card = page.locator("[class*=st-key-card-]", has=cloud.filter(has_text="levee"))
        card.first.get_by_role("button").click()
        settle(page, page.get_by_text("Statistics"))
        button(page, "Edit").click()
        page.get_by_role("textbox", name="Name").fill("River flood")
        page.keyboard.press("Enter")
        settle(page, name := page.locator(".topic-name", has_text="River flood"))
        button(page, "Pin to the top").click()
        settle(page, name.filter(has_text="📌"))
        page.keyboard.press("Escape")

        page.evaluate("window.maps = true")
        posts = page.locator("ul.posts li")
        with page.expect_response(re.compile("/basemap/ground/")) as tile:
            visit(page, "Snapshots", "Where is it", name, posts, button(page, "Play"))
        assert tile.value.ok
        answered(page, page.locator("[data-testid=stDeckGlJsonChart] canvas"))
        visit(page, "Life cycles", "When did it rise", posts)
        page.reload()
        settle(page, coverage, page.locator(".legendtext", has_text="River flood"), posts)
        answered(page, page.locator(".js-plotly-plot", has=page.locator(".trace")))

        read_an_author_by_keyboard(page)

        button(page, "Report and figures").click()
        pick(page, "Make", "A figure (SVG)")
        pick(page, "Of", "Life cycles")
        settle(page, page.get_by_role("combobox", name="Of").and_(page.locator("[value^=Life]")))
        figure = made(page, "Make the file")
        assert "<svg" in figure
        assert "River flood" in figure


def read_an_author_by_keyboard(page):
    button(page, "Leading voices").press("Enter")
    settle(page, table := page.locator("[data-testid=stDataFrame] canvas").first)
    second = table.locator("tbody tr").nth(1).locator("td").first.text_content()
    page.get_by_role("button", name="Fullscreen").focus()
    page.keyboard.press("Tab")
    for key, row in ("ArrowDown", 0), ("Shift+Space", 1):
        expect(table.locator("tbody tr").nth(row).locator("[aria-selected=true]")).to_have_count(1)
        page.keyboard.press(key)
    settle(page, page.get_by_text(f"By {second}", exact=True))


def test_a_duty_officer_with_a_phone_replays_a_storm_and_hands_over(browser, port):
    with offline_tab(browser, port, "alerts", **PHONE, color_scheme="dark") as page:
        settle(page, button(page, "Replay as a drill"))
        page.get_by_role("spinbutton", name="day").click()
        page.keyboard.type("181400")  # an hour before the rumor of the dam
        page.get_by_role("heading", level=1).click()  # shuts the calendar
        pick(page, "Speed", "6 hours a second")
        settle(page)
        button(page, "Replay as a drill").click()
        settle(page, page.get_by_text(re.compile("Drill · .* ended")))
        answered(page, page.get_by_text(re.compile(r"\d+ open alerts")))

        visit(page, "Overview", "What is happening?", page.get_by_text("43,678 posts"))
        call = page.locator(".report", has_text="trapped in the attic")
        # Its place is that of whichever fit the drill has reached, so only its point is certain.
        answered(page, call.filter(has_text=re.compile(r"\w \(33\.9307, -78\.1499\)")))
        button(page, "Mark handled").click()
        settle(page, page.get_by_text("urgent reports, 1 handled"))
        button(page, "Who is asking for help, and where?").click()
        answered(page, page.get_by_text(re.compile(r"posts.*\. Most in \w")))

        visit(page, "Rumors", "Which claims are spreading?")
        answered(page, page.locator(".claim:visible", has_text="dam has broken"))
        settle(page, page.locator("ul.posts li", has_text="First denial"))
        page.get_by_role("radio", name="False").click()
        settle(page, page.locator(".verdict:visible", has_text="Marked false"))

        button(page, re.compile("Report$")).click()
        notes = page.get_by_role("textbox", name="Handover notes")
        notes.fill("A boat is on its way to Oak Island.")
        report = made(page, "Make the report")
        for part in "A boat is on its way", "1 handled", "dam has broken", "Marked false":
            assert part in report
        assert "pickledpelican" not in report, "the caller's account"

        page.keyboard.press("Escape")
        visit(page, "Alerts", "What has just changed?", button(page, "Acknowledge"))
        acknowledge_by_keyboard(page)


def acknowledge_by_keyboard(page):
    """Tab leads into an open menu, and on to the next alert when the menu has gone with its own."""
    rows = page.locator("[class*=st-key-row-]")
    row = page.locator(".st-key-" + re.search(r"row-\S+", rows.first.get_attribute("class"))[0])
    button(row, "Acknowledge").press("Enter")
    settle(page, note := page.get_by_role("textbox", name="Note"))
    page.keyboard.press("Tab")
    expect(note).to_be_focused()
    page.keyboard.press("Enter")
    expect(row).to_have_count(0)
    settle(page)
    page.keyboard.press("Tab")
    expect(rows.locator(":focus")).to_have_count(1)


def tab_to(page, target):
    """Press Tab until it has the focus, which must then be plain to see."""
    expect(target).to_be_visible()
    for _ in range(80):
        if target.evaluate("it => it.contains(document.activeElement)"):
            break
        page.keyboard.press("Tab")
    ringed = "it => it.matches(':focus-visible') && getComputedStyle(it).outlineStyle != 'none'"
    assert target.evaluate(ringed)


def test_a_lecturer_shows_what_grid_density_does_by_keyboard_alone(browser, port):
    with offline_tab(browser, port, **LAPTOP) as page:
        settle(page, page.locator(".summary").nth(4))
        expect(page).to_have_url(re.compile(r"\?(?=.*view=\w)(?=.*desk=\w)"))
        tab_to(page, page.get_by_role("link", name="Grid lab"))
        page.keyboard.press("Enter")
        answered(page, page.get_by_text("pooled on a 4×4 grid, it finds all 4"))

        tab_to(page, page.get_by_role("radio", name="Pooling works"))
        page.keyboard.press("Tab")
        expect(page.get_by_role("slider", name="Grid")).to_be_focused()
        page.keyboard.press("Home")
        answered(page, page.get_by_text("One cell holds every post"))
        page.keyboard.press("ArrowRight")
        answered(page, page.get_by_text("Four cells are too few"))

        page.keyboard.press("Shift+Tab")
        for _ in range(3):
            page.keyboard.press("ArrowRight")
        tab_to(page, page.get_by_role("radio", name="Too fine a grid"))
        page.keyboard.press("Space")
        answered(page, page.get_by_text(re.compile("pooled on a 64×64 grid, it finds [0-3]")))
        answered(page, page.get_by_text("A filled dot means found"))


def test_only_tiles_that_exist_are_served(port):
    tiles = "ground/2/1/1", "towns/2/1/1", "ground/2/4/1", "ground/99/0/0", "streets/2/1/1"
    answers = [
        httpx.get(f"http://127.0.0.1:{port}/basemap/{tile}.json", trust_env=False) for tile in tiles
    ]
    assert [answer.status_code for answer in answers] == [200, 200, 404, 404, 404]
