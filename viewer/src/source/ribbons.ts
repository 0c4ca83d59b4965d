// Ribbons between the cards and the lines, and arcs between lines of the one listing.

import { groupBy } from "../collections";
import { type Child, classes, svg } from "../dom";
import type { Flow } from "../model";
import { type Extent, formatBytes, greatest, spread, sum } from "../numbers";
import { go } from "../state";
import { describe } from "../widgets";
import type { Card } from "./cards";
import { following, type Side } from "./traffic";

const HAIRLINE = 1;
const WIDEST_CARD = 44;
const WIDEST_SIDE = 100;
/** The lengths of the wedge that joins ribbons to a line, and of an arrowhead at a card. */
const WEDGE = 18;
const ARROWHEAD = 11;

/** One scale for both sides. */
export function pixelsPerByte(sides: Card[][]): number {
  const heaviestCard = greatest(sides.flat(), (card) => card.bytes);
  const heaviestSide = greatest(sides, (cards) => sum(cards, (card) => card.bytes));
  return Math.min(WIDEST_CARD / heaviestCard, WIDEST_SIDE / heaviestSide);
}

export interface Ribbon {
  card: Card;
  /** Undefined for the remainder. */
  flow?: Flow;
  bytes: number;
  /** The middles of its card and its line. */
  cardY: number;
  lineY: number;
}

/** The gap that one side's ribbons cross. */
export interface Channel {
  side: Side;
  left: number;
  right: number;
  scale: number;
  featured: Flow | undefined;
}

function polygon(className: string, ...points: [number, number][]): SVGElement {
  return svg("polygon", { class: className, points: points.join(" ") });
}

function arrowhead(className: string, x: number, y: number, width: number, tip: [number, number]) {
  const half = width / 2 + 4;
  return polygon(className, [x, y - half], tip, [x, y + half]);
}

function flowTitle(flow: Flow): SVGElement {
  const ends = `from ${describe(flow.writer_place)}\nto ${describe(flow.reader_place)}`;
  return svg("title", {}, `${formatBytes(flow.weight)}\n${ends}`);
}

/** Where a ribbon's middle lies at each of its ends, among the others that meet there. */
interface Band extends Ribbon {
  width: number;
  atCard: number;
  atLine: number;
}

function drawBand({ side, left, right, featured }: Channel, band: Band): SVGElement {
  const { card, flow, width, atCard, atLine } = band;
  const [x0, y0, x1, y1] =
    side === "in"
      ? [left, atCard, right - WEDGE, atLine]
      : [left + WEDGE, atLine, right - ARROWHEAD, atCard];
  const middle = (x0 + x1) / 2;
  const d = `M${x0},${y0} C${middle},${y0} ${middle},${y1} ${x1},${y1}`;
  const group = svg(
    "g",
    { class: classes({ ribbon: true, selected: flow && flow === featured, remainder: !flow }) },
    flow && flowTitle(flow),
    svg("path", { class: "target", d }),
    svg("path", { class: "band", d, "stroke-width": width, "data-bytes": band.bytes }),
  );
  group.onclick = () => (flow ? go(following(flow, side)) : card.element.click());
  lightTogether(group, [card.element]);
  return group;
}

function lightTogether(hovered: HTMLElement | SVGElement, others: Element[]): void {
  const light = (on: boolean) => () => {
    for (const element of others) element.classList.toggle("lit", on);
  };
  hovered.onmouseenter = light(true);
  hovered.onmouseleave = light(false);
}

const widthOf = (bands: Band[]) => sum(bands, (band) => band.width);

/** Lays bands side by side around `centre`, in their order. */
function stack(bands: Band[], end: "atCard" | "atLine", centre: number): void {
  let edge = centre - widthOf(bands) / 2;
  for (const band of bands) {
    band[end] = edge + band.width / 2;
    edge += band.width;
  }
}

function wedge({ side, left, right }: Channel, lineY: number, { centre, size }: Extent): Child {
  if (side === "in") return arrowhead("wedge", right - WEDGE, centre, size, [right, lineY]);
  const root = Math.min(size, 12) / 2;
  return polygon(
    "wedge",
    [left, lineY - root],
    [left + WEDGE, centre - size / 2],
    [left + WEDGE, centre + size / 2],
    [left, lineY + root],
  );
}

/** Ribbons that meet at a line or a card are stacked in the order of their other ends. */
export function drawRibbons(channel: Channel, ribbons: Ribbon[]): SVGElement {
  const { side, right, scale } = channel;
  const bands = ribbons
    .map((each) => ({
      ...each,
      width: Math.max(each.bytes * scale, HAIRLINE),
      atCard: 0,
      atLine: 0,
    }))
    .sort((a, b) => a.lineY - b.lineY || a.cardY - b.cardY);
  const ports = [...groupBy(bands, (band) => band.lineY)].map(([lineY, members]) => ({
    lineY,
    members,
    centre: lineY,
    size: widthOf(members),
  }));
  spread(ports, 3);
  for (const { members, centre } of ports) stack(members, "atLine", centre);

  const bundles = [...groupBy(bands, (band) => band.card)].map(([card, members]) => {
    const y = members[0]?.cardY ?? 0;
    stack(members, "atCard", y);
    const shapes = members.map((band) => drawBand(channel, band));
    lightTogether(card.element, shapes);
    const head = classes({ head: true, remainder: card.flows.length === 0 });
    return [
      shapes,
      side === "out" && arrowhead(head, right - ARROWHEAD, y, widthOf(members), [right - 1, y]),
    ];
  });
  return svg(
    "g",
    { class: side },
    bundles,
    ports.map((port) => wedge(channel, port.lineY, port)),
  );
}

export interface Arc {
  flow: Flow;
  side: Side;
  writerY: number;
  readerY: number;
}

const LANES = 4;
const LANE_WIDTH = 6;

/** Packs arcs into lanes left of `x`, the short ones innermost. What finds no lane is dropped. */
export function drawArcs(arcs: Arc[], x: number, featured: Flow | undefined): Child {
  const extent = (arc: Arc) => [arc.writerY, arc.readerY].sort((a, b) => a - b) as [number, number];
  const length = (arc: Arc) => Math.abs(arc.writerY - arc.readerY);
  const overlap = (a: Arc, b: Arc) => extent(a)[0] <= extent(b)[1] && extent(b)[0] <= extent(a)[1];
  const lanes: Arc[][] = Array.from({ length: LANES }, () => []);
  // Flows that differ only in their `via` share an arc.
  const distinct = [...groupBy(arcs, (arc) => `${arc.writerY} ${arc.readerY}`).values()];
  const firsts = distinct.flatMap((same) => same[0] ?? []);
  for (const arc of firsts.filter(length))
    lanes.find((lane) => !lane.some((other) => overlap(arc, other)))?.push(arc);
  const used = lanes.filter((lane) => lane.length > 0);
  used.sort((a, b) => greatest(a, length) - greatest(b, length));

  const group = ({ flow, side }: Arc, ...shapes: Child[]) => {
    const className = classes({ arc: true, [side]: true, selected: flow === featured });
    const onclick = () => go(following(flow, side));
    return svg("g", { class: className, onclick }, flowTitle(flow), shapes);
  };
  const draw = (arc: Arc, lane: number) => {
    const { writerY: from, readerY: to } = arc;
    const reach = 11 + lane * LANE_WIDTH;
    const turn = to > from ? 5 : -5;
    const d =
      `M${x - 2},${from} H${x - reach + 5} q-5,0 -5,${turn} ` +
      `V${to - turn} q0,${turn} 5,${turn} H${x - 4}`;
    return group(
      arc,
      svg("path", { class: "target", d }),
      svg("path", { class: "thread", d }),
      svg("circle", { class: "head", cx: x - 2, cy: from, r: 2 }),
      polygon("head", [x - 6, to - 3.5], [x + 1, to], [x - 6, to + 3.5]),
    );
  };
  const loops = firsts
    .filter((arc) => length(arc) === 0)
    .map((arc) => group(arc, svg("text", { class: "head loop", x: 0, y: arc.writerY }, "↻")));
  return [used.map((lane, index) => lane.map((arc) => draw(arc, index))), loops];
}
