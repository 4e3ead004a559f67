"""Text that looks like HTML, Markdown or a formula stays text, in every page and view.

The tour finds the pages and views for itself, so a new one is covered unasked. The browser ignores
the server's content policy here, or that would hide a leak.
"""

import csv
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from browsing import LAPTOP, MAPS_WHEN_ASKED, PATIENCE_SECONDS, chromium, settle
from planted import ECLIPSE, FLOOD, joined, talk

from benchmarks.serving import serving

SHORT = "<a href=leak>![](leak)"
"""Whole even where a name is cut short."""
FILE = f"={SHORT}<img src=leak>.csv"
TOWNS = ["Detroit", "Pittsburgh", "Boston"]

WATCHER = """
const markup = `[href*=leak], [src*=leak], [style*=leak], .katex, .main-svg a,
  [data-testid=stException]`;
new MutationObserver(() => {
  for (const element of document.querySelectorAll(markup)) leaked(element.outerHTML.slice(0, 300));
}).observe(document, { subtree: true, childList: true });
new MutationObserver(() => { window.ran = performance.now(); })
  .observe(document, { subtree: true, attributeFilter: ['data-test-script-state'] });
"""
AT_REST = """
performance.now() - window.ran > 150  // one run may ask for another
  && document.querySelector('[data-test-script-state=notRunning]')
  && !document.querySelector(`[data-testid=stProgress], [data-testid=stSkeleton],
    .stPlotlyChart:not(:has(.main-svg))`)
"""
OTHER_VIEWS = """[role=radio][aria-checked=false]:enabled:visible:not(
  .st-key-live *, [class*=_order-] *, [class*=st-key-lab_preset] *, [class*=st-key-lab_model] *)"""
"""Not the switches that only sort or narrow a list, or that change the lab's invented posts."""
HOVER = """
async () => {
  const labels = [];
  for (const chart of document.querySelectorAll('.js-plotly-plot')) {
    for (const [curveNumber, trace] of (chart.data ?? []).slice(0, 3).entries()) {
      if (!chart._fullLayout) break;  // it has been replaced meanwhile
      const point = { curveNumber, pointNumber: trace.type === 'heatmap' ? [0, 0] : 0 };
      Plotly.Fx.hover(chart, [point], (trace.xaxis ?? 'x') + (trace.yaxis ?? 'y'));
      await new Promise(done => setTimeout(done, 60));  // plotly drops hovers that come faster
      labels.push(...[...chart.querySelectorAll('.hovertext')].map(label => label.textContent));
    }
  }
  return labels;
}
"""


@pytest.fixture
def leaks():
    """Every request to the canary, and every element that text was turned into."""
    return []


@pytest.fixture
def markup(leaks):
    """Every kind of markup, pointing at a server that notes who calls."""

    class Canary(BaseHTTPRequestHandler):
        def do_GET(self):
            leaks.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Canary) as canary:
        threading.Thread(target=canary.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{canary.server_port}/leak"
        yield f'={SHORT} $x^2$ ![a]({url}) [b]({url}) "><img src={url}>'
        canary.shutdown()


def marked_posts(markup):
    """Two events, a doubted claim and a call for help, in three towns along a line."""

    def saying(words, posts):
        return talk(posts, towns=TOWNS, days=[2]).assign(text=words)

    week = {"towns": TOWNS, "days": range(5)}
    posts = joined(
        talk(900, **week),
        talk(120, FLOOD, TOWNS[1:2], [2, 3]),
        talk(120, ECLIPSE, TOWNS, [4]),
        saying("Sharks are swimming inside the harbour mall tonight", 30),
        saying("Sharks swimming inside the harbour mall is fake, a hoax", 6),
        saying("Is it true that sharks are swimming inside the harbour mall?", 5),
        saying("Please help, we are trapped on the roof at 12 Mill Street", 2),
    )
    step = posts["city"].map(TOWNS.index) - 1
    return posts.assign(
        text=f"{markup} " + posts["text"],
        author=f"={SHORT}" + posts["author"],
        city=f"={SHORT}" + posts["city"],
        lat=posts.index % 7 / 1e4 + 40 + step,
        lon=posts.index % 11 / 1e4 - 80 + step,
        **{markup: markup},
    )


@pytest.fixture
def page(tmp_path, markup, leaks):
    (data := tmp_path / "data").mkdir()
    posts = marked_posts(markup)
    posts.to_csv(data / FILE, index=False)
    posts.drop(columns=["lat", "lon"]).to_csv(data / f"unmapped{FILE}", index=False)
    with (
        serving(tmp_path, data / FILE, "--data", data) as port,
        chromium() as browser,
        browser.new_context(**LAPTOP, reduced_motion="reduce", bypass_csp=True) as context,
    ):
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        context.on("request", lambda request: "leak" in request.url and leaks.append(request.url))
        context.expose_function("leaked", lambda element: leaks.append(element))
        context.add_init_script(WATCHER + MAPS_WHEN_ASKED)
        page = context.new_page()
        page.goto(f"http://127.0.0.1:{port}")
        yield page


def act(page, action):
    """Do something that redraws the page, and wait until it has been redrawn."""
    page.evaluate("window.ran = Infinity")
    action()
    page.wait_for_function(AT_REST, polling=50)
    assert page.locator("p.trouble").all_inner_texts() == []


def press(page, name, role="button"):
    act(page, page.get_by_role(role, name=name).first.click)


def fill(page, label, words):
    field = page.get_by_role("textbox", name=label, exact=True)
    field.fill(words)
    act(page, lambda: field.press("Enter"))


def pick(page, label, option):
    page.get_by_role("combobox", name=re.compile(f"{label}$")).click()
    press(page, option, "option")


def open_menu(page, name):
    page.get_by_test_id("stPopoverButton").filter(has_text=name).first.click()


def leave_marks(page, markup):
    """Put markup wherever a user can type."""
    press(page, "Data", "link")
    open_menu(page, "Rename")
    fill(page, "Project name", markup[:80])
    press(page, "Topics", "link")
    pick(page, "Pool by", "column")
    pick(page, "Column", "city")
    open_menu(page, "Follow your own")
    page.get_by_label("Keywords, between commas").fill(f"sharks, {SHORT}")
    fill(page, "Name (optional)", f"={SHORT}own")
    page.keyboard.press("Escape")
    press(page, "Open topic 1")
    settle(page, page.get_by_text("Statistics"))
    act(page, lambda: open_menu(page, "Edit"))
    fill(page, "Name", f"={SHORT}$x^2$")
    press(page, "Rumors", "link")
    fill(page, "Note", markup)
    open_menu(page, "Time marks")
    page.get_by_role("textbox", name="What").fill(SHORT)
    press(page, "Add the mark")
    page.keyboard.press("Escape")
    press(page, "Posts", "link")
    press(page, "Word lists", "radio")
    press(page, "Topic categories", "radio")
    fill(page, "New category", SHORT)
    terms = page.get_by_role("textbox", name="Terms")
    terms.fill("flood\nriver\nlevee")
    act(page, terms.blur)


def tour(page, names):
    """What each view of these pages reads as, with its menus open and its charts hovered."""
    seen, menus = {}, set()

    def look(view):
        for name in "Compare", "Try every size":
            if (start := page.get_by_role("button", name=name, exact=True)).count():
                act(page, start.click)
        words = [page.get_by_test_id("stMain").inner_text()]
        words += [f"hover: {label}" for label in page.evaluate(HOVER)]
        for menu in page.get_by_test_id("stPopoverButton").all():
            if (name := menu.inner_text()) not in menus:
                menus.add(name)
                menu.click()
                words.append(page.get_by_test_id("stPopoverBody").last.inner_text())
                page.keyboard.press("Escape")
                settle(page)
        seen[view] = "\n".join(words)

    for name in names:
        press(page, name, "link")
        look(name)
        tried, others = set(), page.locator(OTHER_VIEWS)
        # The last switch first, so that a view's own switches are tried before it is left.
        while left := [each for each in others.all_inner_texts() if each not in tried]:
            tried.add(left[-1])
            act(page, others.filter(has_text=re.compile(f"^{re.escape(left[-1])}$")).last.click)
            look(f"{name}: {left[-1]}")
    return seen


def drill(page, markup):
    """Replay the day of the call for help, and put markup in a note and on the watch list."""
    press(page, "Alerts", "link")
    page.get_by_role("spinbutton", name="day").click()
    page.keyboard.type("05")
    act(page, page.get_by_role("heading", level=1).click)  # shuts the calendar
    pick(page, "Speed", "6 hours a second")
    page.get_by_role("button", name="Replay as a drill").click()
    settle(page, page.locator("[class*=st-key-row-]", has_text=SHORT))
    settle(page, page.get_by_text("· ended"))
    open_menu(page, "Sensitivity")
    terms = page.get_by_role("textbox", name="Watch list")
    terms.fill(SHORT)
    act(page, terms.blur)
    page.keyboard.press("Escape")
    open_menu(page, "Acknowledge")
    fill(page, "Note", markup)


def downloaded(page):
    open_menu(page, "Download")
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    page.keyboard.press("Escape")
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return [cell for row in csv.reader(file) for cell in row]


def test_markup_stays_text_everywhere(page, markup, leaks):
    settle(page, page.locator(".summary"))
    leave_marks(page, markup)
    links = page.get_by_test_id("stTopNavLink").all_inner_texts()
    seen = tour(page, links)
    assert {"Overview", "Rumors: Denials", "Posts: Authors", "Snapshots: Two data sets"} <= {*seen}
    assert [view for view, words in seen.items() if FILE not in words] == []
    assert re.search(f"hover: .*{re.escape(SHORT)}", seen["Life cycles: Compare places"])
    assert f"={SHORT}$x^2$" in seen["Overview"]

    press(page, "Posts", "link")
    for view in "Search", "Urgent reports":
        page.get_by_role("radio", name=view, exact=True).first.click()
        settle(page, page.get_by_role("button", name="Mark handled" if " " in view else "Clear"))
        cells = downloaded(page)
        assert any(f"={SHORT}" in cell for cell in cells)
        assert [cell for cell in cells if cell.startswith("=")] == []

    page.evaluate("window.maps = true")
    press(page, "Snapshots", "link")
    page.get_by_role("radio", name="One time").click()
    settle(page, page.get_by_text("Search these posts"))
    tip = page.locator(".deck-tooltip", has_text=SHORT)
    for _ in range(PATIENCE_SECONDS):  # the map takes no hover until it has been drawn
        page.get_by_test_id("stDeckGlJsonChart").hover()
        page.wait_for_timeout(500)
        if tip.is_visible():
            break
        page.mouse.move(0, 0)
    assert tip.is_visible()
    page.evaluate("window.maps = false")

    drill(page, markup)
    seen = tour(page, ["Overview", "Alerts"])
    assert SHORT in seen["Alerts"]
    assert markup in seen["Alerts: Acknowledged"]

    press(page, "Data", "link")
    pick(page, "Or one from the data folder", "unmapped")
    press(page, "Snapshots", "link")
    settle(page, page.locator(".ytick", has_text=SHORT))
    assert leaks == []

    page.evaluate("html => { document.body.innerHTML = html; }", markup[markup.index("<img") :])
    page.wait_for_function("document.images[0].complete")
    assert "/leak" in leaks, "the canary would have noticed"
