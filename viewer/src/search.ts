// The search box. It finds functions, files, objects, types and lines, by name or by text.

import { objects, places, sourceOf } from "./data";
import { type Child, classes, div, fill, html, span } from "./dom";
import { snippet } from "./highlight";
import type { Place } from "./model";
import { go, selecting, type State, state } from "./state";
import { objectLink, placeLink, selectingObject } from "./widgets";

interface Entry {
  /** In lower case. */
  name: string;
  text: string;
  label: () => Child;
  selects: () => State;
}

const MOST_RESULTS = 12;
const VIEWS_WITH_PLACES = ["graph", "functions", "cache"];

function placeEntry(place: Place): Entry {
  const kind = place.line !== null ? "line" : place.name ? "function" : "file";
  const source = sourceOf(place);
  return {
    name: (kind === "function" ? place.shortName : place.where).toLowerCase(),
    text: `${kind === "line" ? source : place.name} ${place.where}`.toLowerCase(),
    label: () => [span("kind", kind), placeLink({ ...place, via: null }), snippet(place)],
    selects: () => {
      const view = VIEWS_WITH_PLACES.find((name) => kind !== "line" && name === state().view);
      return { view: view ?? "source", ...selecting(place.key) };
    },
  };
}

/** Within each kind, entries are in the order of the page's dictionaries: the heavy ones first. */
function buildIndex(): Entry[] {
  const distinct = [...new Map(places.map((place) => [place.key, place])).values()];
  return [
    ...distinct.filter((place) => place.line === null).map(placeEntry),
    ...objects.map((object) => ({
      name: object.name.toLowerCase(),
      text: `${object.name} ${object.type?.name ?? ""}`.toLowerCase(),
      label: () => [objectLink(object), span("snippet", object.type?.name)],
      selects: () => selectingObject(object),
    })),
    ...distinct.filter((place) => place.line !== null).map(placeEntry),
  ];
}

let index: Entry[] | undefined;

function search(query: string): Entry[] {
  const words = query.split(/\s+/);
  const found = (index ??= buildIndex()).filter(({ text }) =>
    words.every((word) => text.includes(word)),
  );
  const exact = found.filter(({ name }) => name === query);
  return [...new Set([...exact, ...found.slice(0, MOST_RESULTS)])].slice(0, MOST_RESULTS);
}

export function searchBox(): HTMLElement {
  const input = html("input", {
    id: "search",
    type: "search",
    placeholder: "Search code and data  /",
    "aria-label": "Search functions, files, lines and objects",
    autocomplete: "off",
    spellcheck: "false",
  });
  // Pressing a result must not take the focus, which would close the list before the click.
  const list = html("div", { class: "results", onmousedown: (event) => event.preventDefault() });
  let results: Entry[] = [];
  let active = 0;

  const choose = (entry: Entry | undefined) => (event: Event) => {
    event.preventDefault();
    if (entry) go(entry.selects());
    input.blur();
  };
  const draw = () => {
    const rows = results.map((entry, position) => {
      const className = classes({ result: true, selected: position === active });
      return html("div", { class: className, onclick: choose(entry) }, entry.label());
    });
    fill(list, rows, input.value && rows.length === 0 && div("result faint", "Nothing matches."));
  };
  input.oninput = () => {
    const query = input.value.trim().toLowerCase();
    results = query ? search(query) : [];
    active = 0;
    draw();
  };
  input.onkeydown = (event) => {
    if (event.key === "Enter") choose(results[active])(event);
    else if (event.key === "Escape") input.blur();
    else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      active = (active + results.length + (event.key === "ArrowDown" ? 1 : -1)) % results.length;
      draw();
    }
  };
  input.onfocus = () => input.select();
  return div("search", input, list);
}
