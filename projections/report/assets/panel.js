"use strict";
// The panel: one conversation, or two of the same task side by side.

const panel = byId("panel");

const plain = (text) => element("pre", {}, text);
const titled = (title, body) => [element("h4", {}, title), body];
const folded = (title, body, open = false) =>
  element("details", { open }, element("summary", {}, title), body);

/** A lone program is a file with no name. `before` has the files of the turn before, if any. */
function fileViews(files, before, isBlocked) {
  const gone = [...before.keys()].filter((name) => files.size && !files.has(name));
  return [
    [...files].map(([name, text]) => {
      const title = name || "Program";
      if (!before.has(name)) return folded(title, listing(text), true);
      if (before.get(name) === text) return folded(`${title} (unchanged)`, listing(text), isBlocked);
      return [
        titled(name ? `Changes to ${name}` : "Changes since the turn before", changes(before.get(name), text)),
        folded(title, listing(text), isBlocked),
      ];
    }),
    gone.map((name) => element("h4", {}, `${name || "The program"} is no longer given`)),
  ];
}

function turnCard(turn, number, previous, isBlocked) {
  const { kind, outcome, remarks, files = [], around, feedback, withheld, reasoning } = turn;
  const program = files[0]?.[1] ?? "";
  const reply = around.join(program);
  return element("article", { className: isBlocked ? "turn blocked" : "turn" },
    element("h3", {}, `Turn ${number}`, element("span", { className: `chip ${kind}` }, outcome), note(remarks)),
    reasoning && folded("Reasoning", plain(reasoning)),
    fileViews(new Map(files), new Map(previous?.files), isBlocked),
    (reply !== program || !reply) && folded("Whole reply", plain(reply || "(empty)"), !files.length),
    feedback && titled("Feedback", element("pre", { className: "feedback" }, feedback)),
    withheld && folded("Unedited diagnostic", plain(withheld), kind.includes("crashed")));
}

function explanation({ kind, why, detail, command }) {
  const lead = kind === "skipped" ? "Skipped" : "Not measured";
  return element("div", { className: "caution why" },
    element("p", {}, `${lead}: ${why}. It counts as neither green nor failed.`),
    detail && plain(detail),
    command && [element("p", {}, "To finish it:"), element("pre", { className: "command" }, command)]);
}

function column(conversation, blockedTurn) {
  const { arm, kind, words, why, tokens, cost } = conversation;
  const turns = turnsOf(conversation);
  const used = [tokens && counted(tokens, "token"), cost].filter(Boolean).join(", ");
  return element("section", {},
    element("h3", {}, titleOf(conversation), element("span", { className: `chip ${kind}` }, words), note(used)),
    arm.origin && element("p", { className: "caution" }, arm.origin),
    why && explanation(conversation),
    element("article", {}, folded("Task", plain(promptOf(conversation)), true)),
    turns.map((turn, at) => turnCard(turn, at + 1, turns[at - 1], at + 1 === blockedTurn)));
}

/** Every conversation of the task. A chip takes the place of the first column. */
function relatives(open, beside) {
  const rows = byArm(open.task.conversations, arms).filter((cell) => cell.length).map((cell) =>
    element("tr", {},
      element("th", { scope: "row" }, armName(cell[0].arm)),
      element("td", {}, cell.map((each) =>
        Object.assign(chip(each, each === beside ? open : beside), {
          ariaCurrent: each === open || each === beside ? "true" : null,
        })))));
  const table = element("table", { className: "relatives" }, element("tbody", {}, rows));
  makeOneTabStop(table);
  return table;
}

function besidePicker(open, beside) {
  const others = byArm(open.task.conversations, arms).flat().filter((each) => each !== open);
  const onchange = ({ target }) => amend({ beside: target.value });
  return others.length > 0 && element("select", { id: "beside", ariaLabel: "Side by side with", onchange },
    element("option", { value: "" }, beside ? "Show one alone" : "Side by side with\u2026"),
    others.map((each) =>
      element("option", { value: each.name, selected: each === beside }, `${titleOf(each)}: ${each.words}`)));
}

/** Through the conversations that the filters leave. Two side by side move on by a task. */
function stepper(open, beside) {
  const inSameColumn = (a) => (b) => a.arm === b.arm && a.sample === b.sample;
  const steps = beside ? selection.listed.filter(inSameColumn(open)) : selection.listed;
  const at = steps.indexOf(open);
  const button = (id, label, to) => {
    const onclick = () => amend(parseView(linkTo(to, beside && to.task.conversations.find(inSameColumn(beside)))));
    return element("button", { id, disabled: !to, onclick }, label);
  };
  return at >= 0 && [
    button("earlier", "Previous", steps[at - 1]),
    note(`${whole(at + 1)} of ${whole(steps.length)}`),
    button("later", "Next", steps[at + 1]),
  ];
}

function showPanel(view) {
  const open = conversations.get(view.open);
  if (!open) return panel.close();
  const beside = open.task.conversations.find(({ name }) => name === view.beside);
  const focused = panel.contains(document.activeElement) && document.activeElement.id;
  panel.classList.toggle("wide", Boolean(beside));
  panel.replaceChildren(element("div", {},
    element("header", {},
      element("div", {},
        element("h2", { id: "panel-title" }, open.task.id, " ", note(open.task.title)),
        element("p", { className: "note" }, titleOf(open), beside && ` beside ${titleOf(beside)}`)),
      element("div", { className: "controls" },
        besidePicker(open, beside),
        stepper(open, beside),
        element("button", { id: "close", autofocus: true, onclick: () => panel.close() }, "Close"))),
    relatives(open, beside),
    element("div", { className: "columns" }, column(open, Number(view.turn)), beside && column(beside))));
  if (!panel.open) panel.showModal();
  (byId(focused)?.disabled === false ? byId(focused) : byId("close")).focus();
  const blocked = panel.querySelector(".blocked");
  panel.scrollTop = blocked ? blocked.offsetTop - panel.querySelector("header").offsetHeight - 8 : 0;
}

function setUpPanel() {
  // A selection that is dragged across the panel's edge also ends in a click on the backdrop.
  let isOnBackdrop = false;
  panel.onpointerdown = ({ target }) => { isOnBackdrop = target === panel; };
  panel.onpointerup = ({ target }) => { isOnBackdrop &&= target === panel; };
  panel.onclick = ({ clientX }) => {
    if (isOnBackdrop && clientX < panel.offsetLeft) panel.close();
  };
  panel.onclose = () => {
    if (!panel.open && currentView().open) leavePanel();
  };
}
