"""The Report button."""

from test_pages import tab  # noqa: F401


def test_the_button_makes_a_file_and_says_why_when_it_cannot(tab):  # noqa: F811
    page = tab("text\nwater rising fast\nnice lunch today\n")

    def make(suffix):
        for step in (page.app.run, lambda: page.widget("selectbox", "Make").select(suffix).run()):
            page.app.session_state["report"] = True
            step()
        page.app.session_state["report"] = True
        page.widget("button", "Make the file").click().run()
        (job := page.app.session_state["report-job"]).wait()
        return job

    page.show("data")
    assert b"lunch" in make(".csv").result.content
    assert "No place has coordinates" in make(".geojson").trouble
