"use strict";
// The page's data, as conversations.py wrote it, and the helpers that the other scripts share.

const byId = (id) => document.getElementById(id);
const data = (id) => JSON.parse(byId(id)?.textContent ?? "[]");
const whole = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const distinct = (values) => [...new Set(values)];

/** Strings become text nodes, so nothing from a run is ever parsed as markup. */
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

const note = (text) => element("span", { className: "note" }, text);

const tasks = new Map();
const conversations = new Map();
const diagnostics = new Map();

/** Adds a run to the maps above, and returns its arms: a model in a cohort, a column of the grid. */
function addRun(index) {
  const { side, origin } = index;
  const arms = index.arms.map(([model, cohort]) => ({ side, origin, model, cohort }));
  for (const [id, title, labels] of index.tasks) {
    tasks.set(id, { conversations: [], ...tasks.get(id), id, title, labels });
  }
  const rows = index.rows.map((row, number) => {
    const [taskNumber, armNumber, sample, ending, turns, prompt, tokens, cost, crashed] = row;
    const task = tasks.get(index.tasks[taskNumber][0]);
    const arm = arms[armNumber];
    const name = [side, arm.model, arm.cohort, task.id, sample].filter(Boolean).join("/");
    const conversation = {
      name, number, task, arm, sample, turns, prompt, tokens, cost, crashed, ...index.endings[ending],
    };
    task.conversations.push(conversation);
    conversations.set(name, conversation);
    return conversation;
  });
  for (const [name, words, blocked] of index.diagnostics) {
    const turns = new Map(blocked.map(([number, turn]) => [rows[number], turn]));
    diagnostics.set(name, { words, turns });
  }
  return arms;
}

const indexes = [...document.querySelectorAll("script[id^=index]")].map(({ id }) => data(id));
const unsortedArms = indexes.flatMap(addRun);
const models = distinct(unsortedArms.map(({ model }) => model));
const cohorts = distinct(unsortedArms.map(({ cohort }) => cohort));
// Of two runs, like stands beside like.
const placeOf = ({ model, cohort }) => models.indexOf(model) * cohorts.length + cohorts.indexOf(cohort);
const arms = unsortedArms.sort((a, b) => placeOf(a) - placeOf(b));
const hasSamples = [...conversations.values()].some(({ sample }) => sample > 1);

const promptsBySide = {};
const promptOf = ({ arm, prompt }) => (promptsBySide[arm.side] ??= data(`prompts${arm.side}`))[prompt];
const turnsOf = ({ arm, number }) => data(`turns${arm.side}-${number}`);

function armName({ side, model, cohort }) {
  const name = models.length > 1 ? `${model} / ${cohort}` : cohort;
  return side ? `${side}: ${name}` : name;
}

const titleOf = ({ arm, sample }) => armName(arm) + (hasSamples ? `, sample ${sample}` : "");

/** The conversations of each of these arms. */
function byArm(some, shownArms) {
  const cells = new Map(shownArms.map((arm) => [arm, []]));
  for (const conversation of some) cells.get(conversation.arm)?.push(conversation);
  return [...cells.values()];
}
