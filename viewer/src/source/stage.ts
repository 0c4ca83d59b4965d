// The three columns and the ribbons that join them. With a line selected the ribbons are its own;
// otherwise they are the largest of the lines in sight, and change as the listing scrolls.

import { table } from "../data";
import { div, fill, html, span, svg } from "../dom";
import type { Flow, Place } from "../model";
import { clamp, formatBytes, sum } from "../numbers";
import { go, selecting } from "../state";
import { widthScale } from "../widgets";
import { CardColumn } from "./cards";
import { endsByListing, Listing, listingTitle } from "./listing";
import { type Arc, drawArcs, drawRibbons, pixelsPerByte } from "./ribbons";
import { nearEnd, type Side, SIDES, trafficOf } from "./traffic";

const MOST_FILES_OFFERED = 300;

function fileMenu(anchor: Place): HTMLElement {
  const listings = [...endsByListing(table("flow/ends"))].map(([title, ends]) => ({
    title,
    key: ends[0]?.place.key,
    bytes: sum(ends, (end) => end.weight),
  }));
  listings.sort((a, b) => b.bytes - a.bytes);
  const title = listingTitle(anchor);
  const others = listings.filter((each) => each.title !== title).slice(0, MOST_FILES_OFFERED);
  const menu = html(
    "select",
    { "aria-label": "File", disabled: others.length === 0 },
    html("option", {}, title),
    others.map((each) =>
      html("option", { value: each.key }, `${each.title} (${formatBytes(each.bytes)})`),
    ),
  );
  menu.onchange = () => go(selecting(menu.value));
  return menu;
}

function remarkOn({ file, where }: Place): string {
  if (file) return file.runs.length > 0 ? file.path : "The profile has no text of this file.";
  return where && "No line information, so functions are listed. Build with -g to see lines.";
}

export class Stage {
  readonly element: HTMLElement;
  readonly listing: Listing;
  /** For the legend; it follows the ribbons. */
  readonly scale = span("entry");
  private readonly columns: CardColumn[];
  private readonly ribbons = svg("svg", { class: "ribbons", "aria-hidden": "true" });
  private readonly arcs = svg("svg", { class: "arcs", "aria-hidden": "true" });
  private readonly window: HTMLElement;

  constructor(
    anchor: Place,
    private readonly selected: Place | undefined,
    private readonly featured: Flow | undefined,
  ) {
    const ends = featured ? [featured.writer_place, featured.reader_place] : [];
    this.columns = SIDES.map((side) => new CardColumn(side, featured, () => this.update()));
    this.listing = new Listing(anchor, selected, ends);
    this.window = div("window", this.listing.scroller, this.arcs);
    const remark = html("span", { class: "aside", title: remarkOn(anchor) }, remarkOn(anchor));
    const heading = html("header", {}, fileMenu(anchor), remark);
    const [written, read] = this.columns.map((column) => column.element);
    const middle = html("section", { class: "panel listing" }, heading, this.window);
    this.element = div("stage", written, middle, read, this.ribbons);
  }

  start(): void {
    this.listing.reveal();
    fill(this.window.appendChild(div("margin")), this.listing.overview());
    this.update();
    let drawnAt = this.listing.scroller.scrollTop;
    this.listing.scroller.onscroll = () => {
      if (drawnAt !== (drawnAt = this.listing.scroller.scrollTop)) this.update();
    };
    for (const column of this.columns) column.scroller.onscroll = () => this.drawRibbons();
  }

  private update(): void {
    this.listing.update();
    const keys = this.selected ? [this.selected.key] : this.listing.keysInSight();
    for (const column of this.columns)
      column.show(trafficOf(keys, column.side), !!this.selected, (flow) =>
        this.lineY(flow, column.side),
      );
    this.drawRibbons();
    this.drawArcs();
  }

  /** Where a ribbon meets the listing; at its edge if the line is out of sight. */
  private lineY(flow: Flow | undefined, side: Side): number {
    const place = flow ? nearEnd(flow, side) : this.selected;
    const position = place && this.listing.positionOf(place);
    return clamp(position ?? Infinity, 0, this.window.clientHeight);
  }

  private drawRibbons(): void {
    const origin = this.ribbons.getBoundingClientRect();
    const middle = this.window.getBoundingClientRect();
    const joined = this.columns.map(({ cards }) =>
      cards.filter((card) => card.flows.length > 0 || this.selected),
    );
    const scale = pixelsPerByte(joined);
    const sides = this.columns.map(({ side, scroller }, index) => {
      const box = scroller.getBoundingClientRect();
      const ribbons = (joined[index] ?? []).flatMap((card) => {
        const { top, height } = card.element.getBoundingClientRect();
        const centre = top + height / 2;
        if (centre <= box.top || centre >= box.bottom) return [];
        return (card.flows.length > 0 ? card.flows : [undefined]).map((flow) => ({
          card,
          flow,
          bytes: flow?.weight ?? card.bytes,
          cardY: centre - origin.top,
          lineY: this.lineY(flow, side) + middle.top - origin.top,
        }));
      });
      const [left, right] = side === "in" ? [box.right, middle.left] : [middle.right, box.left];
      const channel = { side, left: left - origin.left, right: right - origin.left, scale };
      return drawRibbons({ ...channel, featured: this.featured }, ribbons);
    });
    fill(this.ribbons, sides);
    fill(this.scale, widthScale(scale));
  }

  private drawArcs(): void {
    const arcs = new Map<Flow, Arc>();
    for (const { side, cards } of this.columns)
      for (const flow of cards.flatMap((card) => card.flows)) {
        if (arcs.has(flow)) continue;
        const writerY = this.listing.positionOf(flow.writer_place);
        const readerY = this.listing.positionOf(flow.reader_place);
        if (writerY && readerY) arcs.set(flow, { flow, side, writerY, readerY });
      }
    const priority = ({ flow }: Arc) => (flow === this.featured ? Number.MAX_VALUE : flow.weight);
    const heaviestFirst = [...arcs.values()].sort((a, b) => priority(b) - priority(a));
    fill(this.arcs, drawArcs(heaviestFirst, this.arcs.clientWidth - 2, this.featured));
  }
}
