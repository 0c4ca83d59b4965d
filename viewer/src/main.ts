// The frame around the views: title bar, tabs, legend and keys. It redraws when the state changes.

import { findSlice, hasTable, type Option, page, requireTable, slice, Unavailable } from "./data";
import { type Child, div, fill, html, span, svg } from "./dom";
import { drawGraph } from "./graph/view";
import { helpDialog } from "./help";
import { counted } from "./numbers";
import { searchBox } from "./search";
import { drawSource } from "./source/view";
import { go, href, selecting, state, step } from "./state";
import type { Drawing, View } from "./view";
import { drawAddresses } from "./views/addresses";
import { drawAlignment } from "./views/alignment";
import { drawCache } from "./views/cache";
import { drawFunctions } from "./views/functions";
import { drawObjects } from "./views/objects";
import { drawWaste } from "./views/waste";
import { notice, sentence } from "./widgets";

const VIEWS: [View, ...View[]] = [
  { name: "source", title: "Source", needs: "flow/line", draw: drawSource },
  { name: "graph", title: "Graph", needs: "flow/function", draw: drawGraph },
  { name: "functions", title: "Functions", needs: "calls/function", draw: drawFunctions },
  { name: "data", title: "Data", needs: "data/object", draw: drawObjects },
  { name: "alignment", title: "Alignment", needs: "align/size", draw: drawAlignment },
  { name: "cache", title: "Cache", needs: "cache/line", draw: drawCache },
  { name: "waste", title: "Copies and dead bytes", needs: "copies/line", draw: drawWaste },
  { name: "addresses", title: "Addresses", needs: "data/line", draw: drawAddresses },
];

const menus = div("menus");
const tabs = html("nav", { "aria-label": "Views" });
const main = html("main", {});
const footer = html("footer", {});
const help = helpDialog();
let drawing: Drawing | undefined;

function logo(): Child {
  const stroke = (side: string, d: string) => svg("path", { class: side, d });
  return svg(
    "svg",
    { class: "logo", viewBox: "0 0 24 20", "aria-hidden": "true" },
    stroke("out", "M0,16 C12,16 12,4 24,4"),
    stroke("in", "M0,4 C12,4 12,16 24,16"),
  );
}

function sliceMenu(kind: "process" | "part", options: Option[]): Child {
  const present = slice();
  // Where the page lacks the pair, the other menu goes back to its default.
  const target = (value: string) =>
    kind === "process"
      ? (findSlice(value, present.part) ?? findSlice(value, ""))
      : (findSlice(present.process, value) ?? findSlice("", value));
  const menu = html(
    "select",
    { id: kind, "aria-label": kind, "data-focus": kind },
    options.map(({ value, label }) =>
      html("option", { value, selected: value === present[kind] }, label),
    ),
  );
  menu.onchange = () => {
    const { process, part } = target(menu.value) ?? present;
    go({ process, part, zoom: undefined });
  };
  return options.length > 1 && menu;
}

function toggleTheme(): void {
  document.documentElement.classList.toggle("dark");
  draw();
}

function tab(view: View, index: number, current: View): Child {
  const attributes = { href: href({ view: view.name }), "data-focus": `tab ${view.name}` };
  const mark = {
    "aria-current": view === current && "page",
    class: !hasTable(view.needs) && "off",
  };
  return html("a", { ...attributes, ...mark }, html("kbd", {}, String(index + 1)), view.title);
}

function notesButton(notes: string[]): Child {
  const items = [...new Set(notes)].map((note) => html("p", {}, sentence(note)));
  const summary = html("summary", {}, counted(items.length, "note"));
  return items.length > 0 && html("details", { class: "notes" }, summary, div("popup", items));
}

function attempt(view: View): Drawing {
  try {
    requireTable(view.needs);
    return view.draw();
  } catch (error) {
    if (!(error instanceof Unavailable)) throw error;
    const body = notice(html("h2", {}, "Not in this profile"), sentence(error.message));
    return { body, legend: [] };
  }
}

/** Elements marked data-scroll or data-focus hand these on to their successors. */
function keepingScrollAndFocus(redraw: () => void): void {
  const scrollers = () => [...main.querySelectorAll<HTMLElement>("[data-scroll]")];
  const positions = new Map(scrollers().map((each) => [each.dataset.scroll, each.scrollTop]));
  const focus = (document.activeElement as HTMLElement | null)?.dataset.focus;
  redraw();
  for (const scroller of scrollers()) {
    scroller.scrollTop = positions.get(scroller.dataset.scroll) ?? 0;
    scroller.querySelector(".selected")?.scrollIntoView({ block: "nearest" });
  }
  const focusable = [...document.querySelectorAll<HTMLElement>("[data-focus]")];
  focusable.find((each) => each.dataset.focus === focus)?.focus({ preventScroll: true });
}

function draw(): void {
  const view = VIEWS.find(({ name }) => name === state().view) ?? VIEWS[0];
  keepingScrollAndFocus(() => {
    drawing = attempt(view);
    fill(menus, sliceMenu("process", page.processes), sliceMenu("part", page.parts));
    const links = VIEWS.map((each, index) => tab(each, index, view));
    fill(tabs, div("tabs", links), div("tools", drawing.tools));
    fill(main, drawing.body);
    const notes = [page.warning, page.note, ...(drawing.notes ?? [])].flatMap((note) => note ?? []);
    fill(footer, div("legend", drawing.legend), notesButton(notes));
    drawing.shown?.();
  });
  main.dataset.drawn = location.hash;
}

function pressKey(event: KeyboardEvent): void {
  const isTyping = (event.target as Element).matches("input, select");
  const isModified = event.ctrlKey || event.metaKey || event.altKey;
  if (isTyping || isModified || event.defaultPrevented || help.open) return;
  const view = VIEWS[Number(event.key) - 1];
  const keys: Record<string, (() => void) | undefined> = {
    "/": () => document.getElementById("search")?.focus(),
    "?": () => help.showModal(),
    d: toggleTheme,
    Escape: () =>
      go({ ...selecting(undefined), object: undefined, member: undefined, cell: undefined }),
    ...drawing?.keys,
  };
  const action = view ? () => go({ view: view.name }) : keys[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}

function iconButton(id: string, text: string, label: string, onclick: () => void): Child {
  return html("button", { id, class: "icon", title: label, "aria-label": label, onclick }, text);
}

document.title = `${page.command} – Bandsaw`;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
document.documentElement.classList.toggle("dark", prefersDark.matches);
prefersDark.onchange = () => {
  document.documentElement.classList.toggle("dark", prefersDark.matches);
  draw();
};
const titleBar = html(
  "header",
  { class: "title-bar" },
  html("a", { class: "brand", href: "#" }, logo(), "Bandsaw"),
  html("code", { class: "command", title: page.command }, page.command),
  page.options && html("code", { class: "badge", title: page.options }, page.options),
  page.warning &&
    html("span", { class: "badge warning", title: page.warning }, "Incomplete profile"),
  span("filler"),
  menus,
  searchBox(),
  iconButton("theme", "◐", "Switch between light and dark (d)", toggleTheme),
  iconButton("help", "?", "Words and keys (?)", () => help.showModal()),
);
document.body.append(titleBar, tabs, main, footer, help);
addEventListener("hashchange", draw);
addEventListener("resize", draw);
addEventListener("keydown", pressKey);
const firstWithData = VIEWS.find((view) => hasTable(view.needs)) ?? VIEWS[0];
if (!state().view && firstWithData !== VIEWS[0]) step({ view: firstWithData.name });
draw();
