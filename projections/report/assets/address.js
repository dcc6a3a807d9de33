"use strict";
// The address holds the whole view, by name, so that it survives a reload and can be sent on.

const FILTERS = ["search", "model", "cohort", "label", "outcome", "sort", "diagnostic", "page"];
const PANEL = ["open", "beside", "turn"];

function parseView(hash) {
  const parameters = new URLSearchParams(hash.slice(1));
  return Object.fromEntries([...FILTERS, ...PANEL].map((name) => [name, parameters.get(name) ?? ""]));
}

const currentView = () => parseView(location.hash);
const only = (names, view) => Object.fromEntries(names.map((name) => [name, view[name]]));

function addressOf(view) {
  const given = Object.entries(view).filter(([, value]) => value);
  return `#${String(new URLSearchParams(given)).replaceAll("%2F", "/")}`;
}

/** Changes the view in place, with no new entry in the history. */
function amend(changes) {
  history.replaceState(history.state, "", addressOf({ ...currentView(), ...changes }));
  show();
}

/** A link from the page makes one entry in the history. Links within the panel make none. */
function follow(view) {
  if (panel.open) return amend(view);
  history.pushState({ opensPanel: Boolean(view.open) }, "", addressOf(view));
  show();
}

/** Takes back the entry that opened the panel, if there is one. */
function leavePanel() {
  if (history.state?.opensPanel) history.back();
  else amend({ open: "", beside: "", turn: "" });
}
