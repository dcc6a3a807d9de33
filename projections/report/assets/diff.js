"use strict";
// Programs with their line numbers, whole or as the difference from the turn before.

const CONTEXT_LINES = 3;
const LARGEST_DIFF = 4e6; // Pairs of lines.

const linesOf = (text) => (text ? text.replace(/\n$/, "").split("\n") : []);

/** The style sheet draws the number, so that copying a program leaves it behind. */
function numbered(tag, number, content) {
  const line = element(tag, {}, content, "\n");
  line.dataset.line = number;
  return line;
}

function listing(text) {
  return element("pre", { className: "listing" }, linesOf(text).map((line, at) => numbered("span", at + 1, line)));
}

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

/** Lines have their numbers in `after`, which is the program that this turn's diagnostics cite. */
function changes(before, after) {
  const lines = diff(linesOf(before), linesOf(after));
  const isNear = (at) =>
    lines.slice(Math.max(0, at - CONTEXT_LINES), at + CONTEXT_LINES + 1).some(([tag]) => tag !== "span");
  let number = 0;
  return element("pre", { className: "listing diff" }, lines.map(([tag], at) => {
    if (tag !== "del") number++;
    if (isNear(at)) return numbered(tag, tag === "del" ? "" : number, marked(lines, at));
    return (at === 0 || isNear(at - 1)) && numbered("i", "", "\u22ef");
  }));
}
