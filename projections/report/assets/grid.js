"use strict";
// The grid: a row for each task, a column for each arm, and a chip for each conversation.

const TASKS_A_PAGE = 50;
const CHIPS_A_PAGE = 2000;
const MOST_LABEL_VALUES = 200;

const isGreen = ({ kind }) => kind === "green" || kind === "repaired";
const isMeasured = (conversation) => isGreen(conversation) || conversation.kind === "failed";
const share = (some, test) => some.filter(test).length / some.length;
const labelName = ([name, value]) => `${name}: ${value}`;

// Filtering and sorting

function hasOutcome(conversation, outcome) {
  if (outcome === "passed") return isGreen(conversation);
  if (outcome === "crashed") return conversation.crashed;
  return ["", "differing", conversation.kind].includes(outcome);
}

/** Case and punctuation do not count, so that "Edit distance " finds edit_distance. */
const wordsOf = (text) => text.toLowerCase().split(/[^\p{L}\p{N}]+/u).filter(Boolean);

/** By name, title and labels; if none has the words there, by what the model was asked. */
function search(query) {
  const words = wordsOf(query);
  const holding = (textOf) => [...tasks.values()].filter((task) => {
    const text = textOf(task).toLowerCase();
    return words.every((word) => text.includes(word));
  });
  const named = holding(({ id, title, labels }) => [id, title, ...labels.map(([, value]) => value)].join(" "));
  return named.length ? named : holding((task) => distinct(task.conversations.map(promptOf)).join(" "));
}

/** `ease` is the green rate, with ties broken by first attempts. `gap` is between the columns. */
function rowOf(task, shownArms, isWanted) {
  const cells = byArm(task.conversations, shownArms);
  const measured = cells.map((cell) => cell.filter(isMeasured)).filter((cell) => cell.length);
  const rates = measured.map((cell) => share(cell, isGreen));
  const pooled = measured.flat();
  return {
    task,
    cells: cells.map((cell) => cell.filter(isWanted)),
    ease: pooled.length ? [share(pooled, isGreen), share(pooled, ({ kind }) => kind === "green")] : null,
    gap: rates.length ? Math.max(...rates) - Math.min(...rates) : 0,
    tokens: cells.flat().reduce((sum, { tokens }) => sum + tokens, 0),
  };
}

/** A task that was never measured is neither hard nor easy, and comes last. */
const byEase = (sign) => (a, b) =>
  a.ease && b.ease ? sign * (a.ease[0] - b.ease[0] || a.ease[1] - b.ease[1]) : !a.ease - !b.ease;
const { compare } = new Intl.Collator("en", { numeric: true });
const ORDERS = new Map([
  ["hardest", byEase(1)],
  ["easiest", byEase(-1)],
  ["gap", (a, b) => b.gap - a.gap],
  ["tokens", (a, b) => b.tokens - a.tokens],
]);

function select(view) {
  const blocked = view.diagnostic ? diagnostics.get(view.diagnostic)?.turns ?? new Map() : null;
  const blockedArms = blocked && new Set([...blocked.keys()].map(({ arm }) => arm));
  const shownArms = arms.filter((arm) =>
    ["", arm.model].includes(view.model) && ["", arm.cohort].includes(view.cohort) && (blockedArms?.has(arm) ?? true));
  const isWanted = (each) => hasOutcome(each, view.outcome) && (blocked?.has(each) ?? true);
  const rows = search(view.search)
    .filter(({ labels }) => !view.label || labels.map(labelName).includes(view.label))
    .map((task) => rowOf(task, shownArms, isWanted))
    .filter(({ cells, gap }) => cells.some((cell) => cell.length) && (gap || view.outcome !== "differing"))
    .sort((a, b) => ORDERS.get(view.sort)?.(a, b) || compare(a.task.id, b.task.id));
  return { shownArms, rows, blocked, listed: rows.flatMap(({ cells }) => cells.flat()) };
}

// Drawing

/** What the filters leave. The panel steps through its `listed` conversations. */
let selection = null;

/** With a diagnostic chosen, a conversation opens at the turn that it blocked. */
function linkTo(conversation, beside) {
  const turn = selection.blocked?.get(conversation);
  return addressOf({ ...currentView(), open: conversation.name, beside: beside?.name, turn });
}

function chip(conversation, beside) {
  const { kind, words, why, crashed, turns } = conversation;
  const title = `${titleOf(conversation)}: ${words}${why && `, as ${why}`}${crashed ? "; a compiler crashed" : ""}`;
  const mark = { failed: "\u00d7", unmeasured: "?", skipped: "\u2013" }[kind] ?? String(turns);
  const className = `chip ${kind}${crashed ? " crashed" : ""}`;
  return element("a", { className, href: linkTo(conversation, beside), title, ariaLabel: title }, mark);
}

function gridRow({ task, cells }) {
  const [first, second] = cells.map((cell) => cell[0]).filter(Boolean);
  return element("tr", {},
    element("th", { scope: "row" },
      element("a", { href: linkTo(first, second) }, task.id), " ", note(task.title)),
    cells.map((cell) => element("td", {}, cell.map((each) => chip(each)))));
}

function columnHeading(arm) {
  const above = [arm.side, models.length > 1 && arm.model].filter(Boolean).join(": ");
  return element("th", { scope: "col", title: armName(arm) }, above && note(above), element("span", {}, arm.cohort));
}

function showGrid(view) {
  selection = select(view);
  const { shownArms, rows, listed } = selection;
  const size = Math.min(TASKS_A_PAGE, Math.ceil(CHIPS_A_PAGE * rows.length / listed.length) || 1);
  const pages = Math.ceil(rows.length / size);
  const page = Math.max(1, Math.min(parseInt(view.page) || 1, pages));
  const first = (page - 1) * size;
  const shown = rows.slice(first, first + size);

  byId("grid").replaceChildren(
    element("thead", {}, element("tr", {}, element("th", { scope: "col" }, "task"), shownArms.map(columnHeading))),
    element("tbody", {}, shown.map(gridRow)));
  makeOneTabStop(byId("grid"));
  byId("grid-frame").scrollTop = 0;
  byId("range").value = rows.length
    ? `${whole(first + 1)} to ${whole(first + shown.length)} of ${counted(rows.length, "task")}, with ${counted(listed.length, "conversation")}`
    : "No conversation matches.";
  for (const [id, to] of [["previous", page - 1], ["next", page + 1]]) {
    const onclick = () => amend({ page: to > 1 ? to : "" });
    Object.assign(byId(id), { hidden: pages < 2, disabled: to < 1 || to > pages, onclick });
  }
  for (const control of byId("filters").children) {
    if (control.value !== view[control.id]) control.value = view[control.id];
  }
  byId("clear").hidden = !FILTERS.some((name) => name !== "page" && view[name]);
  byId("blocked").hidden = !view.diagnostic;
  byId("blocked").querySelector("code").textContent = diagnostics.get(view.diagnostic)?.words ?? view.diagnostic;
}

/** Tab enters and leaves the table, and the arrow keys move among its links. */
function makeOneTabStop(table) {
  const linksIn = (node) => [...(node?.querySelectorAll("a") ?? [])];
  const links = linksIn(table);
  let stop = table.querySelector("[aria-current]") ?? links[0];
  for (const link of links) link.tabIndex = link === stop ? 0 : -1;

  function vertically(link, sibling) {
    const cell = link.parentElement;
    for (let row = cell.parentElement[sibling]; row; row = row[sibling]) {
      const there = linksIn(row.cells[cell.cellIndex]);
      if (there.length) return there[linksIn(cell).indexOf(link)] ?? there.at(-1);
    }
  }

  const moves = {
    ArrowLeft: (link) => links[links.indexOf(link) - 1],
    ArrowRight: (link) => links[links.indexOf(link) + 1],
    ArrowUp: (link) => vertically(link, "previousElementSibling"),
    ArrowDown: (link) => vertically(link, "nextElementSibling"),
    Home: () => links[0],
    End: () => links.at(-1),
  };
  table.onkeydown = (event) => {
    if (!(event.key in moves) || event.altKey || event.metaKey) return;
    event.preventDefault();
    const target = moves[event.key](event.target);
    target?.focus({ preventScroll: true });
    target?.scrollIntoView({ block: "nearest", inline: "nearest" });
  };
  for (const link of links) {
    link.onfocus = () => {
      stop.tabIndex = -1;
      stop = link;
      stop.tabIndex = 0;
    };
  }
}

function setUpFilters() {
  const option = (value) => element("option", { value }, value);
  const labels = new Map();
  for (const label of [...tasks.values()].flatMap((task) => task.labels)) {
    labels.set(label[0], (labels.get(label[0]) ?? new Set()).add(labelName(label)));
  }
  const labelNames = [...labels.values()]
    .filter(({ size }) => size <= MOST_LABEL_VALUES)
    .flatMap((names) => [...names].sort(compare));
  for (const [id, values, fewest] of [["model", models, 2], ["cohort", cohorts, 2], ["label", labelNames, 1]]) {
    byId(id).append(...values.map(option));
    byId(id).hidden = values.length < fewest;
  }
  byId("filters").oninput = ({ target }) => amend({ [target.id]: target.value, page: "" });
  byId("clear").onclick = () => amend(parseView(""));
}
