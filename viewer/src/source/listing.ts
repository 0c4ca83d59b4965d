// The middle column: a file's lines, or the functions of a binary that has none. Only the rows in
// sight are in the document, so a file of any length costs the same.

import { groupBy, memoize, obtain } from "../collections";
import { optionalTable, sourceLines, table, within } from "../data";
import { type Child, classes, div, fill, html, span } from "../dom";
import { highlightLine } from "../highlight";
import type { Counts, FlowEnd, Place, Table } from "../model";
import { clamp, counted, formatBrief, greatest } from "../numbers";
import { go, selecting } from "../state";
import { bar, bytesLabel, describe } from "../widgets";
import type { Side } from "./traffic";

export const ROW_HEIGHT = 22;

/** A row with neither a line nor a place stands for lines that the page does not hold. */
interface ListingRow {
  line?: number;
  place?: Place;
  end?: FlowEnd;
}

/** Places with the same title share a listing. */
export function listingTitle({ file, where }: Place): string {
  return file?.name ?? (where || "Bytes that no code wrote");
}

export const endsByListing = memoize(({ rows }: Table<FlowEnd>) =>
  groupBy(rows, (end) => listingTitle(end.place)),
);

const countsByKey = memoize(
  ({ rows }: Table<Counts>) => new Map(rows.map((row) => [row.place.key, row])),
);

export function countsOf(place: Place): Counts | undefined {
  const counts = optionalTable("lines/line");
  return counts && countsByKey(counts).get(place.key);
}

function listingRows(anchor: Place, ends: FlowEnd[]): ListingRow[] {
  const known: ListingRow[] = ends.map((end) => ({ place: end.place, end }));
  if (!ends.some((end) => end.place.key === anchor.key) && (anchor.line || !anchor.file))
    known.push({ place: anchor });
  const texts = anchor.file ? sourceLines(anchor.file) : new Map<number, string>();
  const byLine = groupBy(known, (row) => row.place?.line ?? 0);
  const rows = byLine.get(0) ?? [];
  let previous = 0;
  for (const line of Float64Array.from(new Set([...texts.keys(), ...byLine.keys()])).sort()) {
    if (line > previous + 1 && texts.size > 0) rows.push({});
    if (line > 0) rows.push({ line, ...byLine.get(line)?.[0] });
    previous = line;
  }
  return rows;
}

/** Where each listing was left, so that coming back to it does not jump. */
const scrollPositions = new Map<string, number>();

export class Listing {
  readonly title: string;
  readonly scroller: HTMLElement;
  private readonly rows: ListingRow[];
  private readonly rowOfKey = new Map<string, number>();
  private readonly longestBar: number;
  private readonly sheet = div("sheet");
  private panned = 0;
  private elements = new Map<number, HTMLElement>();

  /** Lists the file or binary that `anchor` is in, and marks the ends of a flow. */
  constructor(
    private readonly anchor: Place,
    private readonly selected: Place | undefined,
    private readonly marked: Place[],
  ) {
    this.title = listingTitle(anchor);
    const ends = endsByListing(table("flow/ends")).get(this.title) ?? [];
    this.rows = listingRows(anchor, ends);
    this.rows.forEach(({ place }, index) => place && this.rowOfKey.set(place.key, index));
    this.longestBar = greatest(ends, (end) => Math.max(end.in, end.out));
    this.sheet.style.height = `${this.rows.length * ROW_HEIGHT}px`;
    this.scroller = html("div", { class: "lines", "aria-label": this.title }, this.sheet);
    this.scroller.addEventListener("wheel", (event) => this.pan(event), { passive: true });
  }

  /** Slides long lines sideways, while the gutters stay. */
  private pan({ deltaX, deltaY, shiftKey }: WheelEvent): void {
    const step = shiftKey ? deltaX + deltaY : Math.abs(deltaX) > Math.abs(deltaY) ? deltaX : 0;
    const lines = step ? [...this.sheet.querySelectorAll("code")] : [];
    const hidden = greatest(lines, (line) => line.scrollWidth - line.clientWidth);
    this.panned = clamp(this.panned + step, 0, this.panned + hidden);
    this.sheet.style.setProperty("--pan", `${-this.panned}px`);
  }

  /** The middle of a place's row, from the top of what is in sight; undefined if it has none. */
  positionOf({ key }: Place): number | undefined {
    const row = this.rowOfKey.get(key);
    return row === undefined ? undefined : (row + 0.5) * ROW_HEIGHT - this.scroller.scrollTop;
  }

  /** Scrolls to the anchor unless it is in sight, and to the flow's other end if there is room. */
  reveal(): void {
    const companion = this.marked.find(({ key }) => key !== this.anchor.key);
    const height = this.scroller.clientHeight;
    const left = scrollPositions.get(this.title);
    this.scroller.scrollTop = left ?? 0;
    const position = this.positionOf(this.anchor) ?? 0;
    if (left !== undefined && position > ROW_HEIGHT / 4 && position < height - ROW_HEIGHT / 4)
      return;
    const other = (companion && this.positionOf(companion)) ?? Infinity;
    const bothFit = Math.abs(other - position) < height * 0.7;
    const offset = bothFit ? (position + other) / 2 - height / 2 : position - height * 0.36;
    this.scroller.scrollTop += Math.round(offset / ROW_HEIGHT) * ROW_HEIGHT;
  }

  /** The nearest place before or after the anchor that has flows to draw. */
  neighbour(direction: 1 | -1): Place | undefined {
    const here = this.rowOfKey.get(this.anchor.key) ?? -1;
    const rows = direction > 0 ? this.rows.slice(here + 1) : this.rows.slice(0, here).reverse();
    return rows.find(({ end }) => end && end.weight > 0)?.place;
  }

  keysInSight(): string[] {
    const { scrollTop, clientHeight } = this.scroller;
    const first = Math.round(scrollTop / ROW_HEIGHT);
    const last = Math.round((scrollTop + clientHeight) / ROW_HEIGHT);
    return this.rows.slice(first, last).flatMap(({ place }) => place?.key ?? []);
  }

  /** Ticks along the scroll bar for the lines with the most traffic. */
  overview(): Child {
    const busy = this.rows.flatMap(({ end }, index) => {
      const share = end ? Math.max(end.in, end.out) / this.longestBar : 0;
      const top = clamp((100 * index) / this.rows.length, 0, 99.5);
      return share > 0.01 ? [`top: ${top}%; width: ${2 + 6 * share}px`] : [];
    });
    const ticks = busy.map((style) => html("span", { style }));
    return this.sheet.offsetHeight > 2 * this.scroller.clientHeight && div("overview", ticks);
  }

  /** Brings the document's rows up to date with the scroll position. */
  update(): void {
    const { scrollTop, clientHeight } = this.scroller;
    scrollPositions.set(this.title, scrollTop);
    const first = Math.max(Math.floor((scrollTop - clientHeight / 2) / ROW_HEIGHT), 0);
    const last = Math.ceil((scrollTop + clientHeight * 1.5) / ROW_HEIGHT);
    this.elements = new Map(
      this.rows.slice(first, last).map((row, offset) => {
        const index = first + offset;
        return [index, obtain(this.elements, index, () => this.element(row, index))];
      }),
    );
    fill(this.sheet, [...this.elements.values()]);
  }

  private meter(end: FlowEnd | undefined, side: Side): Child {
    const bytes = end?.[side] ?? 0;
    return span(`meter ${side}`, bytes > 0 && [bar(bytes, this.longestBar), bytesLabel(bytes)]);
  }

  private element({ line, place, end }: ListingRow, index: number): HTMLElement {
    const style = `top: ${index * ROW_HEIGHT}px`;
    if (!line && !place) return html("div", { class: "line gap", style }, "lines left out");
    const { file } = this.anchor;
    const text = file && line && highlightLine(file, line);
    const selected = place && this.selected && within(place, this.selected);
    const marked = this.marked.some(({ key }) => key === place?.key);
    const executions = place && countsOf(place)?.executions;
    const onclick = () => {
      if (place && getSelection()?.isCollapsed) go(selecting(selected ? undefined : place.key));
    };
    return html(
      "div",
      { class: classes({ line: true, selectable: place, selected, marked }), style, onclick },
      this.meter(end, "in"),
      span("lanes"),
      file && span("line-number", String(line ?? "")),
      text
        ? html("code", { title: sourceLines(file).get(line)?.trim() }, text)
        : html("code", { title: place && describe(place) }, place?.shortName),
      !!executions &&
        html(
          "span",
          { class: "executions", title: counted(executions, "execution") },
          `${formatBrief(executions)}×`,
        ),
      this.meter(end, "out"),
    );
  }
}
