// Draws the heaviest transfers between parties, which are functions, files or threads.

import { groupBy, obtain } from "../collections";
import { type Child, classes, div, html, span, svg } from "../dom";
import { clamp, formatBytes, formatShare, sum } from "../numbers";
import { go, href, type State } from "../state";
import { nameLabel, notice, widthScale } from "../widgets";
import { type Box, type Edge, layerTop, layOut, NODE_HEIGHT } from "./layout";

export interface Party {
  key: string;
  name: string;
  detail: string;
  title: string;
  isSelected: boolean;
  selects: State;
}

export interface Transfer {
  writer: Party;
  reader: Party;
  bytes: number;
}

export interface Picture {
  element: HTMLElement;
  summary: string;
  scale: Child;
}

const WIDEST_EDGE = 26;
const HAIRLINE = 1;
/** What the window's height must leave around the graph, as in the style sheet. */
const FRAME_HEIGHT = 176;
const ARROWHEAD = 9;
/** Edges lighter than this share of the heaviest only clutter a graph that has enough. */
const FAINTEST = 0.002;
const ENOUGH_EDGES = 6;
const EDGES_OF_SELECTED = 8;

/** One transfer for each pair of different parties, the heaviest first. */
function mergePairs(transfers: Transfer[]): Transfer[] {
  const between = transfers.filter((each) => each.bytes > 0 && each.writer.key !== each.reader.key);
  return [...groupBy(between, ({ writer, reader }) => `${writer.key}\n${reader.key}`).values()]
    .map((pair) => pair.reduce((a, b) => ({ ...a, bytes: a.bytes + b.bytes })))
    .sort((a, b) => b.bytes - a.bytes);
}

const touchesSelected = ({ writer, reader }: Transfer) => writer.isSelected || reader.isSelected;

function choose(transfers: Transfer[], mostNodes: number): Transfer[] {
  const keys = new Set<string>();
  const faintest = (transfers[0]?.bytes ?? 0) * FAINTEST;
  const chosen: Transfer[] = [];
  for (const each of transfers) {
    if (chosen.length >= 1.7 * mostNodes) break;
    if (chosen.length >= ENOUGH_EDGES && each.bytes < faintest) break;
    const ends = [each.writer.key, each.reader.key];
    if (keys.size + ends.filter((key) => !keys.has(key)).length > mostNodes) continue;
    for (const key of ends) keys.add(key);
    chosen.push(each);
  }
  // Selecting a party that is in the picture must not rearrange it.
  if (chosen.some(touchesSelected)) return chosen;
  return [...chosen, ...transfers.filter(touchesSelected).slice(0, EDGES_OF_SELECTED)];
}

function drawEdge(edge: Edge & Transfer, rises: boolean, points: [number, number][]): Child {
  const [x, tipY] = points.at(-1) ?? [0, 0];
  const baseY = tipY + (rises ? ARROWHEAD : -ARROWHEAD);
  const stops = [...points.slice(0, -1), [x, baseY] as const];
  const d = stops
    .map(([toX, toY], index) => {
      const [fromX, fromY] = stops[index - 1] ?? [];
      if (fromX === undefined || fromY === undefined) return `M${toX},${toY}`;
      const middle = (fromY + toY) / 2;
      return `C${fromX},${middle} ${toX},${middle} ${toX},${toY}`;
    })
    .join(" ");
  const half = edge.width / 2 + 3.5;
  const selected = touchesSelected(edge);
  const onclick = () => go((edge.reader.isSelected ? edge.writer : edge.reader).selects);
  return svg(
    "g",
    { class: classes({ ribbon: true, in: !rises, out: rises, selected }), onclick },
    svg(
      "title",
      {},
      `${formatBytes(edge.bytes)}\nfrom ${edge.writer.title}\nto ${edge.reader.title}`,
    ),
    svg("path", { class: "target", d }),
    svg("path", { class: "band", d, "stroke-width": edge.width, "data-bytes": edge.bytes }),
    svg("path", { class: "head", d: `M${x - half},${baseY} L${x},${tipY} L${x + half},${baseY}` }),
  );
}

/** Labels the edges, heaviest first, wherever there is room. */
function drawLabels(paths: { edge: Transfer; points: [number, number][] }[]): Child {
  const taken: [number, number][] = [];
  return paths.map(({ edge, points }) => {
    const middles = points.flatMap(([x, y], index): [number, number][] => {
      const next = points[index + 1];
      return next && index % 2 === 0 ? [[(x + next[0]) / 2, (y + next[1]) / 2]] : [];
    });
    const free = middles.find(([x, y]) => !taken.some(([u, v]) => v === y && Math.abs(u - x) < 54));
    if (!free) return null;
    taken.push(free);
    const className = classes({ "edge-label": true, selected: touchesSelected(edge) });
    return svg("text", { class: className, x: free[0], y: free[1] }, formatBytes(edge.bytes));
  });
}

function drawNode({ party, centre, size, layer }: Box & { party: Party }): Child {
  const box = `left: ${centre - size / 2}px; top: ${layerTop(layer)}px; width: ${size}px`;
  const attributes = {
    class: classes({
      node: true,
      selected: party.isSelected,
      unwritten: party.name.startsWith("["),
    }),
    style: `${box}; height: ${NODE_HEIGHT}px`,
    href: href(party.selects),
    title: party.title,
    "data-focus": `node ${party.key}`,
  };
  return html("a", attributes, nameLabel(party.name), span("where", party.detail));
}

/** `whole` is the bytes of all transfers, including those that the page does not hold. */
export function drawPicture(all: Transfer[], whole: number, room: number): Picture {
  const transfers = choose(mergePairs(all), clamp(Math.round(room / 60), 12, 24));
  const heaviest = transfers[0];
  if (!heaviest)
    return { element: notice("No bytes pass between them."), summary: "", scale: null };

  const pixelsPerByte = WIDEST_EDGE / heaviest.bytes;
  const nodes = new Map<string, Box & { party: Party }>();
  const nodeOf = (party: Party) =>
    obtain(nodes, party.key, () => {
      const size = clamp(
        Math.max(party.name.length * 7.6, party.detail.length * 6.4) + 24,
        96,
        210,
      );
      return { party, size, centre: 0, layer: 0 };
    });
  const edges = transfers.map((each) => ({
    ...each,
    from: nodeOf(each.writer),
    to: nodeOf(each.reader),
    width: Math.max(each.bytes * pixelsPerByte, HAIRLINE),
  }));
  const { width, height, paths } = layOut([...nodes.values()], edges, room * 0.8);

  const zoom = clamp(
    Math.min(room / width, Math.max((innerHeight - FRAME_HEIGHT) / height, 0.8)),
    0.7,
    1.5,
  );
  for (const edge of edges) edge.width = Math.max(edge.bytes * pixelsPerByte, HAIRLINE / zoom);
  const lines = paths.map(({ edge, rises, points }) => drawEdge(edge, rises, points));
  const drawing = div(
    classes({ graph: true, focused: transfers.some(touchesSelected) }),
    svg("svg", { width, height, "aria-hidden": "true" }, lines.reverse(), drawLabels(paths)),
    [...nodes.values()].map(drawNode),
  );
  drawing.setAttribute("style", `width: ${width}px; height: ${height}px; zoom: ${zoom}`);
  const drawn = sum(transfers, (each) => each.bytes);
  const rest = whole > drawn ? `; ${formatBytes(whole - drawn)} more are in the table` : "";
  return {
    element: html("div", { class: "canvas", "data-scroll": "graph" }, drawing),
    summary: `${formatBytes(drawn)} drawn, ${formatShare(drawn, whole)}${rest}`,
    scale: widthScale(pixelsPerByte * zoom),
  };
}
