// Ribbons between the cards and the lines, and arcs between lines of the one listing.

import { groupBy } from "../collections";
import { type Child, classes, svg } from "../dom";
import type { Flow } from "../model";
import { formatBytes, greatest, spread, sum } from "../numbers";
import { go, state } from "../state";
import { describe } from "../widgets";
import type { Card } from "./cards";
import { following, isFlowOf, type Side } from "./traffic";

const HAIRLINE = 1;
const WIDEST_RIBBON = 38;
const WIDEST_SIDE = 84;
/** The lengths of the wedge that joins ribbons to a line, and of an arrowhead at a card. */
const WEDGE = 18;
const ARROWHEAD = 11;

/** One scale for both sides. */
export function pixelsPerByte(sides: Card[][]): number {
  const heaviestCard = greatest(sides.flat(), (card) => card.bytes);
  const heaviestSide = greatest(sides, (cards) => sum(cards, (card) => card.bytes));
  return Math.min(WIDEST_RIBBON / heaviestCard, WIDEST_SIDE / heaviestSide);
}

export interface Ribbon {
  card: Card;
  cardY: number;
  lineY: number;
}

/** The gap that one side's ribbons cross. */
export interface Channel {
  side: Side;
  left: number;
  right: number;
  scale: number;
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

function drawRibbon(channel: Channel, { card, cardY }: Ribbon, portY: number, width: number) {
  const { side, left, right } = channel;
  const [x0, y0, x1, y1] =
    side === "in"
      ? [left, cardY, right - WEDGE, portY]
      : [left + WEDGE, portY, right - ARROWHEAD, cardY];
  const middle = (x0 + x1) / 2;
  const d = `M${x0},${y0} C${middle},${y0} ${middle},${y1} ${x1},${y1}`;
  const selected = card.element.classList.contains("selected");
  const group = svg(
    "g",
    { class: classes({ ribbon: true, selected, remainder: !card.flow }) },
    card.flow && flowTitle(card.flow),
    svg("path", { class: "target", d }),
    svg("path", { class: "band", d, "stroke-width": width, "data-bytes": card.bytes }),
    side === "out" && arrowhead("head", x1, y1, width, [right - 1, y1]),
  );
  const light = (on: boolean) => () => {
    for (const element of [group, card.element]) element.classList.toggle("lit", on);
  };
  for (const element of [group, card.element]) {
    element.onmouseenter = light(true);
    element.onmouseleave = light(false);
  }
  group.onclick = () => card.element.click();
  return group;
}

/** Ribbons that meet at a line are stacked in the order of their cards, and share a wedge. */
export function drawRibbons(channel: Channel, ribbons: Ribbon[]): SVGElement {
  const { side, left, right, scale } = channel;
  const widthOf = ({ card }: Ribbon) => Math.max(card.bytes * scale, HAIRLINE);
  const ports = [...groupBy(ribbons, (ribbon) => ribbon.lineY)]
    .map(([lineY, members]) => ({ lineY, members, centre: lineY, size: sum(members, widthOf) }))
    .sort((a, b) => a.lineY - b.lineY);
  spread(ports, 3);

  const shapes = ports.map(({ lineY, members, centre, size }) => {
    let edge = centre - size / 2;
    const bands = members.map((ribbon) => {
      const width = widthOf(ribbon);
      edge += width;
      return drawRibbon(channel, ribbon, edge - width / 2, width);
    });
    const root = Math.min(size, 12) / 2;
    const wedge =
      side === "in"
        ? arrowhead("wedge", right - WEDGE, centre, size, [right, lineY])
        : polygon(
            "wedge",
            [left, lineY - root],
            [left + WEDGE, centre - size / 2],
            [left + WEDGE, centre + size / 2],
            [left, lineY + root],
          );
    return [bands, wedge];
  });
  return svg("g", { class: side }, shapes);
}

export interface Arc {
  flow: Flow;
  side: Side;
  writerY: number;
  readerY: number;
}

const LANES = 5;
const LANE_WIDTH = 6;

/** Packs arcs into lanes left of `x`, the short ones innermost. What finds no lane is dropped. */
export function drawArcs(arcs: Arc[], x: number): Child {
  const extent = (arc: Arc) => [arc.writerY, arc.readerY].sort((a, b) => a - b) as [number, number];
  const length = (arc: Arc) => Math.abs(arc.writerY - arc.readerY);
  const overlap = (a: Arc, b: Arc) => extent(a)[0] <= extent(b)[1] && extent(b)[0] <= extent(a)[1];
  const lanes: Arc[][] = Array.from({ length: LANES }, () => []);
  for (const arc of arcs)
    lanes.find((lane) => !lane.some((other) => overlap(arc, other)))?.push(arc);
  const used = lanes.filter((lane) => lane.length > 0);
  used.sort((a, b) => greatest(a, length) - greatest(b, length));

  const draw = (arc: Arc, lane: number) => {
    const { flow, side, writerY, readerY } = arc;
    const reach = 11 + lane * LANE_WIDTH;
    const turn = readerY > writerY ? 5 : -5;
    // A line that feeds itself gets a small loop.
    const [from, to] = length(arc) === 0 ? [writerY + 5, readerY - 5] : [writerY, readerY];
    const d =
      `M${x - 2},${from} H${x - reach + 5} q-5,0 -5,${turn} ` +
      `V${to - turn} q0,${turn} 5,${turn} H${x - 4}`;
    return svg(
      "g",
      {
        class: classes({ arc: true, [side]: true, selected: isFlowOf(flow, state()) }),
        onclick: () => go(following(flow, side)),
      },
      flowTitle(flow),
      svg("path", { class: "target", d }),
      svg("path", { class: "thread", d }),
      svg("circle", { class: "head", cx: x - 2, cy: from, r: 2 }),
      polygon("head", [x - 6, to - 3.5], [x + 1, to], [x - 6, to + 3.5]),
    );
  };
  return used.map((lane, index) => lane.map((arc) => draw(arc, index)));
}
