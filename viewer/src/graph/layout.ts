// Lays a weighted graph out in layers, top to bottom, in the manner of Sugiyama. Real flows have
// cycles: the lightest edge of each is turned round for the layout, and so points upwards.

import { groupBy } from "../collections";
import { type Extent, greatest, spread, sum } from "../numbers";

export const NODE_HEIGHT = 40;
const LAYER_GAP = 50;
const GAP = 18;
const MARGIN = 16;
const SWEEPS = 8;

/** A node, or the point where an edge crosses a layer. `centre` and `size` are horizontal. */
export interface Box extends Extent {
  layer: number;
}

export interface Edge {
  from: Box;
  to: Box;
  width: number;
}

/** A stretch of an edge between neighbouring layers, with the x of each end. */
interface Link {
  upper: Box;
  lower: Box;
  width: number;
  top: number;
  bottom: number;
}

interface Route<E> {
  edge: E;
  upper: Box;
  lower: Box;
  links: Link[];
}

export interface Layout<E> {
  width: number;
  height: number;
  /** Each path runs in the direction of its edge, with x and y in turn. */
  paths: { edge: E; rises: boolean; points: [number, number][] }[];
}

export function layerTop(layer: number): number {
  return MARGIN + layer * (NODE_HEIGHT + LAYER_GAP);
}

function orient<E extends Edge>(edges: E[]): Route<E>[] {
  const routes: Route<E>[] = [];
  const reaches = (start: Box, goal: Box) => {
    const seen = new Set([start]);
    for (const box of seen) for (const each of routes) if (each.upper === box) seen.add(each.lower);
    return seen.has(goal);
  };
  for (const edge of edges) {
    const [upper, lower] = reaches(edge.to, edge.from)
      ? [edge.to, edge.from]
      : [edge.from, edge.to];
    routes.push({ edge, upper, lower, links: [] });
  }
  return routes;
}

function assignLayers(nodes: Box[], routes: Route<Edge>[], room: number): void {
  const used: number[] = [];
  const placed = new Set<Box>();
  const hasRoom = (layer: number, node: Box) => (used[layer] ?? 0) + node.size <= room;
  const put = (node: Box, layer: number, sign = 1) => {
    node.layer = layer;
    used[layer] = (used[layer] ?? 0) + sign * (node.size + GAP);
  };
  const place = (node: Box) => {
    if (placed.has(node)) return;
    placed.add(node);
    const above = routes.filter(({ lower }) => lower === node).map(({ upper }) => upper);
    above.forEach(place);
    let layer = greatest(above, (box) => box.layer + 1);
    while (used[layer] && !hasRoom(layer, node)) layer++;
    put(node, layer);
  };
  nodes.forEach(place);

  // A node that mostly sends moves down towards its readers, which shortens its edges.
  for (const node of [...placed].reverse()) {
    const below = routes.filter(({ upper }) => upper === node);
    if (below.length <= routes.filter(({ lower }) => lower === node).length) continue;
    let layer = Math.min(...below.map(({ lower }) => lower.layer)) - 1;
    while (layer > node.layer && !hasRoom(layer, node)) layer--;
    put(node, node.layer, -1);
    put(node, layer);
  }
  const occupied = [...new Set(nodes.map((node) => node.layer))].sort((a, b) => a - b);
  for (const node of nodes) node.layer = occupied.indexOf(node.layer);
}

function divide(route: Route<Edge>): void {
  const { width } = route.edge;
  for (let upper = route.upper; upper !== route.lower; ) {
    const layer = upper.layer + 1;
    const lower = layer === route.lower.layer ? route.lower : { layer, centre: 0, size: width };
    route.links.push({ upper, lower, width, top: 0, bottom: 0 });
    upper = lower;
  }
}

/** Sweeps down and up, drawing each box towards its neighbours, the heavy ones most. */
function arrange(boxes: Box[], links: Link[]): void {
  const layers = [...groupBy(boxes, (box) => box.layer)].sort(([a], [b]) => a - b);
  for (let sweep = 0; sweep <= SWEEPS; sweep++, layers.reverse())
    for (const [, layer] of layers) {
      for (const box of layer) {
        const settling = sweep > SWEEPS / 2;
        const pulls = links.flatMap(({ upper, lower, width }) => [
          ...(lower === box && (settling || sweep % 2 === 0) ? [{ from: upper, width }] : []),
          ...(upper === box && (settling || sweep % 2 === 1) ? [{ from: lower, width }] : []),
        ]);
        const strength = sum(pulls, ({ width }) => width + 4);
        if (strength > 0)
          box.centre = sum(pulls, ({ from, width }) => from.centre * (width + 4)) / strength;
      }
      layer.sort((a, b) => a.centre - b.centre);
      spread(layer, GAP);
    }
}

/** Sets the links that meet one side of a box side by side, in the order of their other ends. */
function fan(links: Link[], near: "upper" | "lower"): void {
  const [far, end] =
    near === "upper" ? (["lower", "top"] as const) : (["upper", "bottom"] as const);
  for (const [box, meeting] of groupBy(links, (link) => link[near])) {
    meeting.sort((a, b) => a[far].centre - b[far].centre);
    const widths = sum(meeting, (link) => link.width);
    const gap = Math.min(14, (box.size - widths) / (meeting.length + 1));
    let x = box.centre - (widths + gap * (meeting.length - 1)) / 2;
    for (const link of meeting) {
      link[end] = x + link.width / 2;
      x += link.width + gap;
    }
  }
}

/** Positions the nodes, given the edges heaviest first. Layers try to stay within `room`. */
export function layOut<E extends Edge>(nodes: Box[], edges: E[], room: number): Layout<E> {
  const routes = orient(edges);
  assignLayers(nodes, routes, room);
  routes.forEach(divide);
  const links = routes.flatMap((route) => route.links);
  const boxes = [...new Set([...nodes, ...links.map((link) => link.lower)])];
  arrange(boxes, links);
  const left = Math.min(...boxes.map((box) => box.centre - box.size / 2));
  for (const box of boxes) box.centre += MARGIN - left;
  fan(links, "upper");
  fan(links, "lower");

  const paths = routes.map((route) => {
    const points = route.links.flatMap(({ upper, lower, top, bottom }): [number, number][] => [
      [top, layerTop(upper.layer) + NODE_HEIGHT],
      [bottom, layerTop(lower.layer)],
    ]);
    const rises = route.upper !== route.edge.from;
    return { edge: route.edge, rises, points: rises ? points.reverse() : points };
  });
  return {
    width: greatest(boxes, (box) => box.centre + box.size / 2) + MARGIN,
    height: layerTop(greatest(nodes, (node) => node.layer)) + NODE_HEIGHT + MARGIN,
    paths,
  };
}
