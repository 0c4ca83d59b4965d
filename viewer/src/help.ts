// The dialog that explains the words and the keys.

import { type Child, div, html } from "./dom";

const WORDS = {
  Flow: "Bytes that one line wrote and another then read. Each byte read has one last writer.",
  Ribbon: "A flow, as wide as its bytes. Data moves from left to right.",
  via: "A library function or system call did the work on behalf of the line.",
  "Local bytes": "Scalars, spills and saved registers on the stack. They are summed, not drawn.",
  "[zero page]": "A writer in brackets stands for bytes that no code wrote.",
  "Dead bytes": "Written, and then overwritten or freed before anything read them.",
  Cycles: "Modelled from instructions and simulated cache misses, not measured.",
};

const KEYS = {
  "1 – 8": "Switch views",
  "/": "Search",
  "↑ ↓": "Select the previous or next line that has flows; move in a table",
  "← →": "Follow the line's largest flow to its writer, or to its reader",
  "n p": "Go to the next smaller or larger flow of the program",
  t: "Show or hide the table under the source",
  "+ 0": "Zoom into the addresses, or show the whole run",
  Esc: "Clear the selection",
  d: "Switch between light and dark",
  "?": "Show this help",
};

function definitions(title: string, entries: object, term: (text: string) => Child): Child {
  const items = Object.entries(entries).map(([name, text]: [string, string]) => [
    html("dt", {}, term(name)),
    html("dd", {}, text),
  ]);
  return html("section", {}, html("h2", {}, title), html("dl", {}, items));
}

export function helpDialog(): HTMLDialogElement {
  const dialog: HTMLDialogElement = html(
    "dialog",
    { "aria-label": "Help", onclick: () => dialog.close() },
    div(
      "help",
      definitions("Words", WORDS, (word) => word),
      definitions("Keys", KEYS, (key) => html("kbd", {}, key)),
    ),
  );
  return dialog;
}
