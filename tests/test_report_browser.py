"""A report in a real browser: whatever the file holds stays text, and nothing is fetched."""

from browsing import chromium
from builders import keep_alert
from incident import incident

import themeatlas
from themeatlas import Filter
from themeatlas.pipeline.edits import Edit, Wording, edited
from themeatlas.report import exports
from themeatlas.report.situation import Situation
from themeatlas.workspace import projects
from themeatlas.workspace.copies import Files

MARKUP = "</svg><img src=x.png onerror=alert(1)> ![a](y.png) =1+1"


def test_markup_and_formulas_stay_text_and_nothing_is_fetched(tmp_path):
    name, column = "<img src=f.png> ![f](f.png) =1+1.csv", f"column {MARKUP}"
    (tmp_path / name).write_text(incident(MARKUP, **{column: f"value {MARKUP}"}))
    atlas = themeatlas.fit(tmp_path / name, places="kmeans:3", period="1d")
    atlas, _ = edited(atlas, [Edit("rename", [Wording.of(atlas.topics[0])], MARKUP)])
    atlas = atlas.filtered(Filter(columns=((column, (f"value {MARKUP}",)),)))
    projects.keep(project := "1" * 32, name, Files.of(atlas.corpus.source), len(atlas.corpus))
    keep_alert(project, MARKUP, MARKUP, MARKUP)
    situation = Situation(atlas, project, notes=MARKUP)
    exports.write(situation, path := tmp_path / "report.html")

    # The page's own policy would hide a fault in the escaping, so it is switched off.
    with chromium() as browser, browser.new_context(bypass_csp=True, offline=True) as context:
        page, requested = context.new_page(), []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(path.as_uri())
        assert requested == [path.as_uri()]
        assert page.locator("img, script, a, iframe, object, image").count() == 0
        assert name in page.locator("h1").inner_text()
        assert f"{column} is value {MARKUP}" in page.locator("header").inner_text()
        for part in ("#notes", "#alerts", "#urgent", "#claims", "#reproduce", ".topic-name", "q"):
            assert MARKUP in page.locator(part).first.inner_text(), part
        assert MARKUP[:30] in page.locator("#life-cycles svg").text_content()
        policy = page.locator("meta[http-equiv=Content-Security-Policy]").get_attribute("content")
        assert policy.startswith("default-src 'none'")
