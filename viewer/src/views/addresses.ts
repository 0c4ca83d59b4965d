// Addresses against time, painted on a canvas, with the same ranges as a table.

import { groupBy, memoize, range } from "../collections";
import { page, selectedObject, table } from "../data";
import { type Child, classes, div, fill, html, span } from "../dom";
import type { AddressRange, DataObject, Table, TimeCell } from "../model";
import { clamp, counted, formatBrief, formatBytes, formatCount, greatest } from "../numbers";
import { logarithmic, roundDown, sum } from "../numbers";
import { go, href, selecting, type State, state } from "../state";
import { dataTable } from "../table";
import type { Drawing } from "../view";
import { chooser, chosen, colourScale, notice, objectLink, panel, placeLink } from "../widgets";
import { selectingObject } from "../widgets";

const CHOICES = { accesses: "Accesses", reads: "Reads", writes: "Writes" };
type Measure = keyof typeof CHOICES;

/** What the plot's height must leave for the frame around it, as in the style sheet. */
const FRAME_HEIGHT = 200;
const SHORTEST_BAND = 18;
const LABEL_HEIGHT = 14;
/** The opacity of what is not the selected object. */
const DIMMED = 0.2;

/** The part of the picture in sight, in instructions and addresses, so that it fits any level. */
interface Window {
  start: number;
  end: number;
  low: number;
  high: number;
}

/** A range of addresses, and the shares of the plot's height above and below its lower edge. */
interface Row {
  range: AddressRange;
  cells: TimeCell[];
  kind: string;
  top: number;
  bottom: number;
}

interface Plot {
  window: Window;
  rows: Row[];
  /** Of a bin, in instructions. */
  duration: number;
  timeOf: (cell: TimeCell) => number;
}

function formatAddress(address: number): string {
  return `0x${BigInt.asUintN(64, BigInt(address)).toString(16)}`;
}

function amountOf(cell: TimeCell, measure: Measure): number {
  if (measure === "reads") return cell.weight - cell.writes;
  return measure === "writes" ? cell.writes : cell.weight;
}

const kindOf = (row: Row) => row.kind;

/** Splits rows wherever `keyOf` changes. */
function runsOf(rows: Row[], keyOf: (row: Row) => unknown): [Row, ...Row[]][] {
  const runs: [Row, ...Row[]][] = [];
  for (const row of rows) {
    const run = runs.at(-1);
    if (run && keyOf(run[0]) === keyOf(row)) run.push(row);
    else runs.push([row]);
  }
  return runs;
}

/** Between heap blocks lie the allocator's own bytes, which belong to a mapping. */
function joinHeap(rows: Row[]): void {
  const runs = runsOf(rows, kindOf);
  runs.forEach((run, index) => {
    const isEnclosed = runs[index - 1]?.[0].kind === "heap" && runs[index + 1]?.[0].kind === "heap";
    if (isEnclosed && run[0].range.object?.name.startsWith("[") && run[0].kind === "mapping")
      for (const row of run) row.kind = "heap";
  });
}

/** Ranges are equally high, except that a band of few gets room for its label. */
function stack(rows: Row[], height: number): void {
  const bands = runsOf(rows, kindOf);
  const least = Math.min(SHORTEST_BAND / height, 0.3 / bands.length) * rows.length;
  const whole = sum(bands, (band) => Math.max(band.length, least));
  let edge = 0;
  for (const band of bands)
    for (const row of band) {
      row.top = edge;
      row.bottom = edge += Math.max(1, least / band.length) / whole;
    }
}

const cellsByRange = memoize(({ rows }: Table<TimeCell>) => groupBy(rows, (cell) => cell.range));

function choosePlot(): Plot {
  const ranges = table("addresses/ranges");
  const cells = table("addresses/cells");
  const { start = 0, end = 1 } = ranges.totals;
  const zoom = state().zoom?.split(",").map(Number).filter(Number.isFinite) ?? [];
  const [from = start, to = end, low = -Infinity, high = Infinity] = zoom;
  const window = { start: from, end: Math.max(to, from + 1), low, high };
  const height = innerHeight - FRAME_HEIGHT;

  const inSight = ranges.rows
    .map((each, index) => ({ range: each, index }))
    .filter(({ range: each }) => each.end > low && each.address < high);
  const levels = [...groupBy(inSight, (each) => each.range.level).values()];
  // The finest level at which every range gets two pixels.
  const shown = levels.filter((each) => 2 * each.length <= height).at(-1) ?? levels[0] ?? [];
  const bin = shown[0]?.range.duration ?? 1;
  const timeOf = (cell: TimeCell) => start + cell.column * bin;
  const isInSight = (cell: TimeCell) => timeOf(cell) + bin > from && timeOf(cell) < window.end;
  const rows = shown.map(({ range: each, index }) => ({
    range: each,
    cells: (cellsByRange(cells).get(index) ?? []).filter(isInSight),
    kind: each.object?.kind ?? "unknown",
    top: 0,
    bottom: 0,
  }));
  joinHeap(rows);
  stack(rows, height);
  return { window, rows, duration: bin, timeOf };
}

/** The style sheet's ramp, as a function from 0 to 1. */
function colourRamp(): (share: number) => string {
  const stops = getComputedStyle(document.documentElement).getPropertyValue("--ramp").split(",");
  const context = html("canvas", { width: 256, height: 1 }).getContext("2d");
  if (!context) return () => "grey";
  const gradient = context.createLinearGradient(0, 0, 256, 0);
  stops.forEach((stop, index) => gradient.addColorStop(index / (stops.length - 1), stop.trim()));
  context.fillStyle = gradient;
  context.fillRect(0, 0, 256, 1);
  const { data } = context.getImageData(0, 0, 256, 1);
  const colours = range(256).map((x) => `rgb(${data.slice(4 * x, 4 * x + 3).join()})`);
  return (share) => colours[Math.round(255 * share)] ?? "grey";
}

function paint(
  canvas: HTMLCanvasElement,
  plot: Plot,
  measure: Measure,
  [least, most]: [number, number],
): void {
  const width = (canvas.width = Math.round(canvas.clientWidth * devicePixelRatio));
  const height = (canvas.height = Math.round(canvas.clientHeight * devicePixelRatio));
  const context = canvas.getContext("2d");
  if (!context) return;
  const colour = colourRamp();
  const selected = selectedObject();
  const isInSight = plot.rows.some(({ cells }) => cells.some((cell) => cell.object === selected));
  const { start, end } = plot.window;
  const x = (time: number) => Math.round((width * (time - start)) / (end - start));
  for (const { cells, top, bottom } of plot.rows) {
    const y = Math.round(top * height);
    for (const cell of cells) {
      if (amountOf(cell, measure) === 0) continue;
      const left = x(plot.timeOf(cell));
      const right = x(plot.timeOf(cell) + plot.duration);
      context.fillStyle = colour(logarithmic(amountOf(cell, measure), least, most));
      context.globalAlpha = !isInSight || cell.object === selected ? 1 : DIMMED;
      context.fillRect(
        left,
        y,
        Math.max(right - left, 1),
        Math.max(Math.round(bottom * height) - y, 1),
      );
    }
  }
}

function extent(run: [Row, ...Row[]]): { share: number; style: string } {
  const share = (run.at(-1) ?? run[0]).bottom - run[0].top;
  return { share, style: `top: ${100 * run[0].top}%; height: ${100 * share}%` };
}

function toggling(object: DataObject | null): State {
  return { ...selectingObject(object === selectedObject() ? null : object), view: "addresses" };
}

function addressAxis({ rows }: Plot): Child {
  const height = innerHeight - FRAME_HEIGHT;
  const selected = selectedObject();
  const band = (run: [Row, ...Row[]]) => {
    const { share, style } = extent(run);
    const title = `${kindOf(run[0])} from ${formatAddress(run[0].range.address)}`;
    return html(
      "div",
      { class: "kind-band", style, title },
      share * height >= LABEL_HEIGHT && kindOf(run[0]),
    );
  };
  const label = (run: [Row, ...Row[]]) => {
    const { share, style } = extent(run);
    const { object } = run[0].range;
    const fits = share * height >= LABEL_HEIGHT;
    if (!object || (!fits && object !== selected)) return null;
    const className = classes({ "object-band": true, selected: object === selected });
    const attributes = { class: className, style, href: href(toggling(object)) };
    return html("a", { ...attributes, title: object.name }, fits && span("name", object.shortName));
  };
  const objects = runsOf(rows, (row) => row.range.object);
  return div("address-axis", runsOf(rows, kindOf).map(band), objects.map(label));
}

function timeAxis({ start, end }: Window): Child {
  const interval = roundDown((end - start) / 4);
  const first = Math.ceil(start / interval);
  const precise = interval * 100 < end;
  const ticks = range(Math.ceil((end - (end - start) / 20) / interval) - first).map((index) => {
    const time = (first + index) * interval;
    const style = `left: ${(100 * (time - start)) / (end - start)}%`;
    return html("span", { style }, precise ? formatCount(time) : formatBrief(time));
  });
  return [span("aside time-title", "instructions →"), div("ticks", ticks)];
}

interface Point {
  x: number;
  y: number;
}

function locate({ window, rows }: Plot, { x, y }: Point): { time: number; row: Row | undefined } {
  const row = rows.find(({ bottom }) => y < bottom) ?? rows.at(-1);
  return { time: window.start + x * (window.end - window.start), row };
}

function zoomTo(plot: Plot, a: Point, b: Point): void {
  const first = locate(plot, { x: Math.min(a.x, b.x), y: Math.min(a.y, b.y) });
  const last = locate(plot, { x: Math.max(a.x, b.x), y: Math.max(a.y, b.y) });
  if (!first.row || !last.row) return;
  const bounds = [
    Math.floor(first.time),
    Math.ceil(last.time),
    first.row.range.address,
    last.row.range.end,
  ];
  go({ zoom: bounds.join() });
}

function cellAt(plot: Plot, point: Point): [Row, TimeCell] | undefined {
  const { time, row } = locate(plot, point);
  const holds = (cell: TimeCell) =>
    time >= plot.timeOf(cell) && time < plot.timeOf(cell) + plot.duration;
  const cell = row?.cells.find(holds);
  return row && cell && [row, cell];
}

function describeCell({ range: { address, end } }: Row, cell: TimeCell): Child {
  return [
    div("", objectLink(cell.object)),
    div("", placeLink(cell.place)),
    div(
      "",
      `about ${formatBrief(amountOf(cell, "reads"))} reads and ${formatBrief(cell.writes)} writes`,
    ),
    div("faint", `${formatBytes(end - address)} from ${formatAddress(address)}`),
  ];
}

/** Hovering describes a cell, a click goes to its line, and dragging zooms. */
function interactive(canvas: HTMLCanvasElement, plot: Plot): HTMLElement {
  const tooltip = div("tooltip");
  const frame = div("rubber-band");
  const area = div("plot", canvas, frame, tooltip);
  let origin: Point | undefined;
  const pointOf = ({ clientX, clientY }: PointerEvent) => {
    const { left, top, width, height } = canvas.getBoundingClientRect();
    return { x: clamp((clientX - left) / width, 0, 1), y: clamp((clientY - top) / height, 0, 1) };
  };
  const percent = (share: number) => `${100 * share}%`;

  area.onpointerdown = (event) => {
    origin = pointOf(event);
    area.setPointerCapture(event.pointerId);
  };
  area.onpointermove = (event) => {
    const { x, y } = pointOf(event);
    const found = origin ? undefined : cellAt(plot, { x, y });
    fill(tooltip, found && describeCell(...found));
    const shift = (share: number) => (share > 0.5 ? "calc(-100% - 12px)" : "12px");
    Object.assign(tooltip.style, { left: percent(x), top: percent(y) });
    tooltip.style.translate = `${shift(x)} ${shift(y)}`;
    if (!origin) return;
    const sides = [
      Math.min(y, origin.y),
      1 - Math.max(x, origin.x),
      1 - Math.max(y, origin.y),
      Math.min(x, origin.x),
    ];
    Object.assign(frame.style, { display: "block", inset: sides.map(percent).join(" ") });
  };
  area.onpointerup = (event) => {
    const point = pointOf(event);
    const start = origin ?? point;
    origin = undefined;
    frame.style.display = "none";
    const place = cellAt(plot, point)?.[1].place;
    if (Math.hypot(point.x - start.x, point.y - start.y) > 0.01) zoomTo(plot, start, point);
    else if (place) go({ view: "source", ...selecting(place.key) });
  };
  area.onpointerleave = () => fill(tooltip);
  return area;
}

/** A row for each stretch of ranges that the same object is the busiest in. */
function rangeTable({ rows }: Plot): Child {
  const selected = selectedObject();
  const totals = (stretch: Row[]) => {
    const cells = stretch.flatMap((row) => row.cells);
    return {
      reads: sum(cells, (cell) => amountOf(cell, "reads")),
      writes: sum(cells, (cell) => cell.writes),
    };
  };
  const list = runsOf(rows, (row) => row.range.object)
    .map((run) => ({ ...run[0].range, ...totals(run) }))
    .filter(({ reads, writes }) => reads + writes > 0)
    .sort((a, b) => b.reads + b.writes - a.reads - a.writes);
  return dataTable({
    name: "ranges",
    noun: "range",
    rows: list,
    sums: totals(rows),
    columns: [
      { title: "Reads", key: "reads", format: formatBrief },
      { title: "Writes", key: "writes", format: formatBrief },
      {
        title: "From",
        cell: ({ address }) => html("code", {}, formatAddress(address)),
        text: ({ address }) => String(address),
        fits: true,
      },
      {
        title: "Mostly",
        cell: ({ object }) => objectLink(object),
        text: ({ object }) => object?.name ?? "",
      },
    ],
    selects: ({ object }) => toggling(object),
    isSelected: ({ object }) => object === selected,
  });
}

export function drawAddresses(): Drawing {
  const plot = choosePlot();
  const measure = chosen(CHOICES);
  const { zoom } = state();
  const reset = zoom && html("a", { href: href({ zoom: undefined }) }, "Show the whole run");
  if (plot.rows.length === 0) return { body: notice("No accesses. "), tools: reset, legend: [] };

  const amounts = plot.rows.flatMap(({ cells }) => cells.map((cell) => amountOf(cell, measure)));
  const most = greatest(amounts, Number);
  const least = amounts.reduce((low, amount) => (amount > 0 ? Math.min(low, amount) : low), most);
  const canvas = html("canvas", { role: "img", "aria-label": `${measure} by address and time` });
  const sizes = plot.rows.map((row) => row.range.end - row.range.address).sort((a, b) => a - b);
  const typical = formatBytes(sizes[Math.floor(sizes.length / 2)] ?? 0);
  const bins = `a bin is ${counted(plot.duration, "instruction")} by about ${typical}`;
  const { pid } = table("addresses/ranges").totals;
  const title = `Addresses against time${page.processes.length > 1 ? `, process ${pid ?? ""}` : ""}`;
  const picture = div(
    "timeline",
    addressAxis(plot),
    interactive(canvas, plot),
    timeAxis(plot.window),
  );
  const zoomBy = (margin: number) => () =>
    zoomTo(plot, { x: margin, y: margin }, { x: 1 - margin, y: 1 - margin });

  return {
    tools: [reset, chooser("Count", CHOICES)],
    body: div(
      "split addresses-view",
      panel(title, bins, picture),
      panel("Ranges in sight", null, rangeTable(plot)),
    ),
    legend: [
      colourScale(
        formatBrief(least),
        `${formatBrief(most)} ${measure} in a bin, logarithmic`,
        "colour-ramp",
      ),
      span("faint", "Unused addresses are left out. Drag to zoom; click for the line."),
    ],
    shown: () => paint(canvas, plot, measure, [least, most]),
    keys: { "+": zoomBy(0.25), "0": () => go({ zoom: undefined }) },
  };
}
