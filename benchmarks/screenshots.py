"""Take the pictures in the docs, all of the invented sample.

python -m benchmarks.screenshots
"""

from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page

from benchmarks.harness import scratch
from benchmarks.serving import IDLE, laptop, serving

DOCS = Path(__file__).parents[1] / "docs"
_AT_REST = f"{IDLE} && !document.querySelector('[data-testid=stProgress]')"
_DRAWING_MS = 10_000
"""A map gives no sign that its tiles and labels are drawn."""


def take(page: Page, name: str, sign: str) -> None:
    """Once the page shows these words. 256 colours keep the file small."""
    page.get_by_text(sign).first.wait_for()
    page.wait_for_function(_AT_REST, polling=200)
    page.mouse.move(0, 0)
    page.wait_for_timeout(_DRAWING_MS)
    picture = Image.open(BytesIO(page.screenshot())).convert("RGB")
    few = picture.quantize(method=Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
    few.save(DOCS / f"{name}.png", optimize=True)


def main() -> None:
    with scratch() as folder, serving(folder) as port, laptop("--disable-gpu-compositing") as page:
        page.goto(f"http://127.0.0.1:{port}")
        page.get_by_text("Claims to check").wait_for()
        take(page, "overview", "times the usual rate")
        card = page.locator("[class*=st-key-card-]", has_text="evacuation")
        card.first.get_by_role("button").click()
        take(page, "tour-topic", "Search these posts")
        page.get_by_role("link", name="Rumors").click()
        take(page, "tour-rumors", "First denied")
        page.get_by_role("link", name="Grid lab").click()
        take(page, "tour-grid-lab", "A filled dot means found")


if __name__ == "__main__":
    main()
