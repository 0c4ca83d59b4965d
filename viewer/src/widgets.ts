// Small pieces that several views show.

import { type Child, div, html, span, svg } from "./dom";
import type { DataObject, Place } from "./model";
import { formatBytes, formatCount, roundDown } from "./numbers";
import { href, selecting, type State, state } from "./state";

/** "fill, fill.c:10, via memcpy", in full, for tooltips and screen readers. */
export function describe({ name, where, via }: Place): string {
  return [name, where, via && `via ${via}`].filter(Boolean).join(", ");
}

/** "lexer::get" or "lexer.c:12" in two pieces, of which the first is cut when room is short. */
function keepingEnd(className: string, text: string): Child {
  const [, start, end] = /^(.+?)(::[^:]+|:\d+)$/.exec(text) ?? [];
  if (!start) return text && span(className, text);
  return span(`${className} pieces`, span("start", start), span("end", end));
}

export function nameLabel(name: string): Child {
  return keepingEnd("name", name);
}

export function whereLabel(where: string): Child {
  return keepingEnd("where", where);
}

export function viaLabel({ via }: Place): Child {
  return via && span("via", `via ${via.replace(/^.*::/, "")}`);
}

/** A place, as a link to its source. */
export function placeLink(place: Place | null, changes?: State): Child {
  if (!place) return null;
  const target = href(changes ?? { view: "source", ...selecting(place.key) });
  return html(
    "a",
    {
      class: "place",
      href: target,
      title: describe(place),
      tabindex: -1,
    },
    nameLabel(place.shortName),
    place.shortName || place.line ? whereLabel(place.where) : nameLabel(place.where),
    viaLabel(place),
  );
}

export function selectingObject(object: DataObject | null): State {
  return { view: "data", object: object ? String(object.id) : undefined, member: undefined };
}

export function describeObject({ kind, name, place }: DataObject): string {
  return [`${kind} ${name}`, place && describe(place)].filter(Boolean).join(", ");
}

/** An object, as a link to its accesses. */
export function objectLink(object: DataObject | null, absent = "no object"): Child {
  if (!object) return span("faint", absent);
  const { kind, name, shortName, place } = object;
  const owner = place?.line ? place.where : place?.shortName;
  return html(
    "a",
    { class: "place", href: href(selectingObject(object)), title: describeObject(object) },
    span("kind", kind),
    span("name", shortName),
    owner && !name.includes(owner) && whereLabel(owner),
  );
}

export function bytesLabel(bytes: number): HTMLElement {
  const title = `${formatCount(bytes)} bytes`;
  return html("span", { class: "amount", title, "data-value": bytes }, formatBytes(bytes));
}

/** A bar that fills a share of its parent's width, and never vanishes unless it is 0. */
export function bar(part: number, whole: number): Child {
  const width = `max(2px, ${Math.min((100 * part) / whole, 100)}%)`;
  return part > 0 && html("span", { class: "bar", style: `width: ${width}` });
}

/** The choice that the state's `by` makes among a view's own; the first is the default. */
export function chosen<By extends string>(choices: Record<By, string>): By {
  const all = Object.keys(choices);
  return (all.find((by) => by === state().by) ?? all[0]) as By;
}

export function chooser(label: string, choices: Record<string, string>): Child {
  const link = ([by, text]: [string, string]) => {
    const attributes = { href: href({ by, sort: undefined }), "data-focus": `by ${by}` };
    return html("a", { ...attributes, "aria-current": by === chosen(choices) && "true" }, text);
  };
  return [span("faint", label), div("chooser", Object.entries(choices).map(link))];
}

export function panel(title: Child, aside: Child, ...body: Child[]): HTMLElement {
  const heading = html("header", {}, html("h2", {}, title), span("aside", aside));
  return html("section", { class: "panel" }, heading, body);
}

export function notice(...sentences: Child[]): HTMLElement {
  return div("notice", sentences);
}

/** A sentence from Bandsaw, which marks commands and options with backquotes. */
export function sentence(text: string): Child {
  return text.split("`").map((part, index) => (index % 2 ? html("code", {}, part) : part));
}

/** A headline figure. */
export function tile(label: string, figure: Child, remark?: Child): HTMLElement {
  const parts = [div("label", label), div("figure", figure), div("faint", remark)];
  return div("tile", parts);
}

export function legendEntry(swatch: string, text: Child): Child {
  return span("entry", span(`swatch ${swatch}`), text);
}

/** The legend's sample of a width in bytes. */
export function widthScale(pixelsPerByte: number): Child {
  if (!Number.isFinite(pixelsPerByte)) return null;
  const bytes = roundDown(18 / pixelsPerByte);
  const height = bytes * pixelsPerByte;
  const sample = svg("rect", { width: 26, height, y: 9 - height / 2, "data-bytes": bytes });
  const picture = svg("svg", { class: "scale", width: 26, height: 18 }, sample);
  return span("entry", picture, `this wide is ${formatBytes(bytes)}`);
}

/** The style that shades an element of class `heat`, from 0 to 1. */
export function heat(share: number): string {
  return `--heat: ${(share || 0).toFixed(3)}`;
}

export function colourScale(least: string, most: string, ramp = "heat-ramp"): Child {
  return span("entry", least, span(`swatch ${ramp}`), most);
}
