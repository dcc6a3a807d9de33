"use strict";

const TASKS_A_PAGE = 50;
const CHIPS_A_PAGE = 2000;
const CONTEXT_LINES = 3;
const LARGEST_DIFF = 4e6; // Pairs of lines.

const byId = (id) => document.getElementById(id);
const data = (id) => JSON.parse(byId(id)?.textContent ?? "[]");
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Strings become text nodes, so nothing from a run is ever parsed as markup. */
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

const index = data("index");
const tasks = index.tasks.map(([id, title]) => ({ id, title, cells: index.arms.map(() => []) }));
const conversations = index.rows.map((row, number) => {
  const [task, arm, sample, kind, ending, turns, tokens, prompt] = row;
  const conversation = { number, task: tasks[task], arm, sample, kind, ending, turns, tokens, prompt };
  tasks[task].cells[arm].push(conversation);
  return conversation;
});

// The grid

const isRepaired = ({ kind, turns }) => kind === "green" && turns > 1;
const withAny = (test) => (task) => task.cells.some((cell) => cell.some(test));

function greenRates(task) {
  return task.cells
    .map((cell) => cell.filter(({ kind }) => kind !== "unmeasured"))
    .filter((cell) => cell.length)
    .map((cell) => cell.filter(({ kind }) => kind === "green").length / cell.length);
}

const filters = {
  all: () => true,
  differing: (task) => new Set(greenRates(task)).size > 1,
  failed: withAny(({ kind }) => kind === "failed"),
  repaired: withAny(isRepaired),
  unmeasured: withAny(({ kind }) => kind === "unmeasured"),
};

const chipsATask = index.arms.length * index.samples;
const pageSize = Math.min(TASKS_A_PAGE, Math.ceil(CHIPS_A_PAGE / chipsATask));
let firstShown = 0;

function describe({ sample, ending, turns, tokens }) {
  const which = index.samples > 1 ? `sample ${sample}, ` : "";
  return `${which}${ending}, ${counted(turns, "turn")}, ${counted(tokens, "token")}`;
}

function chip(conversation) {
  const { number, kind, turns } = conversation;
  const className = `chip ${kind}${isRepaired(conversation) ? " repaired" : ""}`;
  const label = { green: String(turns), failed: "\u00d7", unmeasured: "?" }[kind];
  return element("a", { className, href: `#c${number}`, title: describe(conversation) }, label);
}

function showGrid(first) {
  const wanted = byId("search").value.toLowerCase();
  const found = tasks
    .filter(({ id, title }) => `${id} ${title}`.toLowerCase().includes(wanted))
    .filter(filters[byId("filter").value]);
  const shown = found.slice(first, first + pageSize);
  const end = first + shown.length;
  const row = ({ id, title, cells }) =>
    element("tr", {},
      element("td", {}, id, element("span", { className: "note" }, title)),
      cells.map((cell) => element("td", {}, cell.map(chip))));
  const headings = ["task", ...index.arms].map((name) => element("th", {}, name));
  byId("grid").replaceChildren(
    element("thead", {}, element("tr", {}, headings)),
    element("tbody", {}, shown.map(row)));
  byId("range").value = end ? `${first + 1} to ${end} of ${counted(found.length, "task")}` : "No task";
  byId("previous").disabled = first === 0;
  byId("next").disabled = end === found.length;
  firstShown = first;
}

// The difference between two programs

/** How many items two sequences share at the start, and at the end. */
function sharedEnds(before, after) {
  const shortest = Math.min(before.length, after.length);
  let head = 0, tail = 0;
  while (head < shortest && before[head] === after[head]) head++;
  while (head + tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return [head, tail];
}

/** Each line with its tag: "del", "ins", or "span" if it stayed. */
function diff(before, after) {
  const [head, tail] = sharedEnds(before, after);
  const [a, b] = [before, after].map((lines) => lines.slice(head, lines.length - tail));
  const tagged = (tag, lines) => lines.map((line) => [tag, line]);
  return [
    ...tagged("span", after.slice(0, head)),
    ...(a.length * b.length > LARGEST_DIFF ? [...tagged("del", a), ...tagged("ins", b)] : align(a, b)),
    ...tagged("span", after.slice(after.length - tail)),
  ];
}

/** By the longest common subsequence. */
function align(a, b) {
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--)
    for (let j = b.length - 1; j >= 0; j--)
      common[i][j] = a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
  const lines = [];
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    if (a[i] === b[j]) {
      lines.push(["span", a[i++]]);
      j++;
    } else if (j === b.length || (i < a.length && common[i + 1][j] >= common[i][j + 1])) {
      lines.push(["del", a[i++]]);
    } else {
      lines.push(["ins", b[j++]]);
    }
  }
  return lines;
}

/** Marks what changed in a line that replaces one other, since a program may be one long line. */
function marked(lines, at) {
  const [tag, line] = lines[at];
  const step = { del: 1, ins: -1 }[tag];
  const [behind, other, beyond] = [-1, 1, 2].map((distance) => lines[at + distance * step]?.[0] ?? "span");
  if (other === "span" || other === tag || behind !== "span" || beyond !== "span") return line;
  const letters = [...line];
  const [head, tail] = sharedEnds(letters, [...lines[at + step][1]]);
  const part = (from, to) => letters.slice(from, to).join("");
  const end = letters.length - tail;
  return [part(0, head), element("mark", {}, part(head, end)), part(end)];
}

function changes(before, after) {
  if (before === after) return element("pre", {}, "The same program again.");
  const lines = diff(...[before, after].map((text) => text.replace(/\n$/, "").split("\n")));
  const isNear = (at) =>
    lines.slice(Math.max(0, at - CONTEXT_LINES), at + CONTEXT_LINES + 1).some(([tag]) => tag !== "span");
  return element("pre", { className: "diff" }, lines.map(([tag], at) => {
    if (isNear(at)) return element(tag, {}, marked(lines, at));
    return (at === 0 || isNear(at - 1)) && element("i", {}, "\u22ef");
  }));
}

// One conversation

const titled = (title, body) => [element("h4", {}, title), body];
const folded = (title, text, open = false) =>
  text && element("details", { open }, element("summary", {}, title), element("pre", {}, text));

function turnCard(turn, at, turns) {
  const { outcome, remarks, program = "", around, feedback, withheld, reasoning } = turn;
  const kind = { green: "green", "not checked": "unmeasured" }[outcome] ?? "failed";
  const previous = program && turns[at - 1]?.program;
  const reply = around.join(program);
  return element("article", {},
    element("h3", {}, `Turn ${at + 1}`,
      element("span", { className: `chip ${kind}` }, outcome),
      element("span", { className: "note" }, remarks)),
    previous && titled(`Changes since turn ${at}`, changes(previous, program)),
    folded("Program", program, !previous),
    reply !== program && folded("Whole reply", reply, !program),
    folded("Reasoning", reasoning),
    feedback && titled("Feedback", element("pre", { className: "feedback" }, feedback)),
    folded("Unedited diagnostic", withheld));
}

const dialog = byId("conversation");

function showConversation() {
  const conversation = conversations[/^#c(\d+)$/.exec(location.hash)?.[1]];
  if (!conversation) return dialog.close();
  const { number, task, arm, prompt } = conversation;
  dialog.replaceChildren(element("div", {},
    element("header", {},
      element("div", {},
        element("h2", { id: "conversation-title" }, `${task.id} in ${index.arms[arm]}`),
        element("p", { className: "note" }, describe(conversation))),
      element("button", { onclick: () => dialog.close() }, "Close")),
    index.scripted && element("p", { className: "caution" }, "Scripted replies, from a mock file."),
    element("article", {}, element("h3", {}, task.title || "Task"), element("pre", {}, index.prompts[prompt])),
    data(`turns-${number}`).map(turnCard)));
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

byId("search").oninput = byId("filter").onchange = () => showGrid(0);
byId("previous").onclick = () => showGrid(firstShown - pageSize);
byId("next").onclick = () => showGrid(firstShown + pageSize);
dialog.onclick = ({ target }) => target === dialog && dialog.close();
// No element has this name, so the page stays where it is.
dialog.onclose = () => !dialog.open && /^#c\d+$/.test(location.hash) && location.replace("#_");
window.onhashchange = showConversation;
showGrid(0);
showConversation();
