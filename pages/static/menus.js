// Streamlit puts an open menu at the end of the document, behind every other stop of the Tab key.
// Tab must go on from where the menu seems to be. Escape leads back to its button.
{
  const OPENER = "[data-testid=stPopoverButton][aria-expanded=true]";
  let around = []; // what holds the last menu's button, innermost first

  const goOnFrom = (element) => {
    if (element.tabIndex < 0) element.tabIndex = -1; // lets it take the focus, and adds no stop
    element.focus({ preventScroll: true });
  };

  const tab = (event) => {
    if (event.key !== "Tab") return;
    const menu = [...document.querySelectorAll("[data-testid=stPopoverBody]")].at(-1);
    if (menu && event.target.matches(OPENER) && !event.shiftKey) {
      around = event.composedPath();
      goOnFrom(menu);
      // Its controls may be yet to come.
      if (!menu.querySelector("input, textarea, button")) event.preventDefault();
    } else if (!menu) {
      // A menu may take its button with it, as when an alert is acknowledged.
      const left = event.target === document.body && around.find((each) => each.isConnected);
      if (left) goOnFrom(left);
      around = [];
    }
  };

  addEventListener("keydown", tab, true);
}
