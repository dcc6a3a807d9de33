"use strict";
// Keeps the page in step with its address.

let gridAddress = null;

function show() {
  const view = currentView();
  const address = addressOf(only(FILTERS, view));
  // While the filters stay, so does the grid, with its focus and its scroll position.
  if (address !== gridAddress) showGrid(view);
  gridAddress = address;
  showPanel(view);
}

document.onclick = (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  // A link to a section must leave the filters in the address.
  const section = byId(link.hash.slice(1));
  if (section) return section.scrollIntoView();
  const view = parseView(link.hash);
  follow(view);
  if (!view.open) byId("conversations").scrollIntoView();
};

window.onpopstate = show;
setUpFilters();
setUpPanel();
show();
// A reload restores the scroll position by itself.
if (gridAddress !== "#" && performance.getEntriesByType("navigation")[0]?.type === "navigate") {
  byId("conversations").scrollIntoView();
}
