// Source with flows: a caption, the stage, and the same flows as a table.

import { groupBy, memoize } from "../collections";
import { optionalTable, selectedPlace, table, within } from "../data";
import { type Child, div, html, span } from "../dom";
import type { Flow, Place, Table, Tables } from "../model";
import { clamp, counted, formatBytes, formatShare } from "../numbers";
import { go, href, selecting, type State, state, step } from "../state";
import { bytesColumn, type Column, dataTable, placeColumn } from "../table";
import type { Drawing } from "../view";
import { bytesLabel, legendEntry, notice, objectLink, placeLink } from "../widgets";
import { countsOf } from "./listing";
import { Stage } from "./stage";
import { endKey, following, isFlowOf, type Side, SIDES, trafficOf } from "./traffic";

const pairKey = (flow: Flow) => `${endKey(flow.writer_place)}\n${endKey(flow.reader_place)}`;
const carriersByPair = memoize(({ rows }: Table<Tables["flow/data"]>) => groupBy(rows, pairKey));

/** The objects that carried a flow's bytes, the main one first. */
function carriersOf(flow: Flow): Tables["flow/data"][] {
  const carriers = optionalTable("flow/data");
  return ((carriers && carriersByPair(carriers).get(pairKey(flow))) ?? []).filter(
    ({ object, weight }) => object && weight > 0,
  );
}

/** The width of the window that the caption needs for its ends, and for each carrier. */
const ENDS_WIDTH = 1000;
const CARRIER_WIDTH = 330;

function flowCaption(flow: Flow, { rows, sums }: Table<Flow>): Child {
  const rank = rows.indexOf(flow) + 1;
  const carriers = carriersOf(flow);
  const room = clamp(Math.floor((innerWidth - ENDS_WIDTH) / CARRIER_WIDTH), 1, 3);
  const others = carriers.length - room;
  const isLoop = endKey(flow.writer_place) === endKey(flow.reader_place);
  return [
    span("label", rank === 1 ? "Largest flow" : `Flow ${rank}`),
    bytesLabel(flow.weight),
    span("faint", formatShare(flow.weight, sums.weight ?? 0)),
    placeLink(flow.writer_place, following(flow, "in")),
    span("faint", "→"),
    isLoop ? "itself" : placeLink(flow.reader_place, following(flow, "out")),
    carriers.length > 0 && span("faint", "through"),
    carriers
      .slice(0, room)
      .map(({ object, weight }) =>
        span("chip", objectLink(object), carriers.length > 1 && bytesLabel(weight)),
      ),
    others > 0 && span("faint", `and ${others} more`),
  ];
}

function lineCaption(place: Place): Child {
  const counts = countsOf(place);
  const figures = counts && [
    counts.executions !== null && counted(counts.executions, "execution"),
    counted(counts.instructions, "instruction"),
    counted(counts.reads, "read"),
    counted(counts.writes, "write"),
  ];
  return [
    span("label", place.line ? "Line" : "Selected"),
    placeLink({ ...place, via: null }),
    span("faint", figures?.filter(Boolean).join(" · ")),
  ];
}

/** The flow after or before the present one, by size. */
function stepping(flows: Flow[], present: Flow | undefined, direction: 1 | -1): State | undefined {
  const next = flows[present ? flows.indexOf(present) + direction : 0];
  return next?.weight ? following(next, "out") : undefined;
}

function stepButton(text: string, title: string, changes: State | undefined): Child {
  const attributes = { title, "data-focus": title, href: changes && href(changes) };
  return html("a", attributes, text);
}

let tableIsOpen = innerHeight >= 880;

function flowTable(all: Table<Flow>, selected: Place | undefined): Child {
  const columns: Column<Flow>[] = [
    bytesColumn("Bytes", "weight", { share: true }),
    placeColumn("Written by", (flow) => flow.writer_place),
    placeColumn("Read by", (flow) => flow.reader_place),
  ];
  if (optionalTable("flow/data")) {
    const main = (flow: Flow) => carriersOf(flow)[0]?.object;
    const cell = (flow: Flow) => carriersOf(flow).length > 0 && objectLink(main(flow) ?? null);
    columns.push({ title: "Through", cell, text: (flow) => main(flow)?.name ?? "" });
  }
  const present = state();
  const drawTable = (name: string, flows: Table<Flow>, side: Side) =>
    dataTable({
      ...flows,
      name,
      noun: "flow",
      columns,
      selects: (flow) => following(flow, side),
      isSelected: (flow) => isFlowOf(flow, present),
    });
  const sideTable = (place: Place, side: Side) => {
    const { flows, bytes } = trafficOf([place.key], side);
    const far = columns.filter(({ title }) => title !== (side === "in" ? "Read by" : "Written by"));
    const selects = (flow: Flow) => following(flow, side);
    const sums = { weight: bytes };
    return dataTable({ rows: flows, sums, name: side, noun: "flow", columns: far, selects });
  };

  const localBytes = (all.sums.bytes ?? 0) - (all.sums.weight ?? 0);
  const summary = html(
    "summary",
    {},
    selected ? "This line's flows as tables" : "All flows, largest first",
    !selected &&
      localBytes > 0 &&
      span("aside", `without ${formatBytes(localBytes)} of local bytes`),
  );
  const drawn = { rows: all.rows.filter((flow) => flow.weight > 0), sums: all.sums };
  const tables = selected
    ? SIDES.map((side) => sideTable(selected, side))
    : drawTable("flows", drawn, "out");
  summary.onclick = (event) => {
    event.preventDefault();
    toggleTable();
  };
  summary.dataset.focus = "flow table";
  return html("details", { class: "panel", open: tableIsOpen }, summary, div("twin", tables));
}

function toggleTable(): void {
  tableIsOpen = !tableIsOpen;
  dispatchEvent(new Event("resize"));
}

/** The selected line or, for a function or file, its busiest. */
function selectedLine(): Place | undefined {
  const place = selectedPlace();
  if (!place || place.line !== null) return place;
  const busiest = ({ place: line }: { place: Place }) => within(line, place);
  const row =
    table("flow/ends").rows.find(busiest) ?? optionalTable("lines/line")?.rows.find(busiest);
  return row?.place ?? place;
}

/** Where the view opens with nothing selected: the end of the flow that has text, if one has. */
function openingEnd({ writer_place, reader_place }: Flow): Place {
  const hasText = (place: Place) => !!place.file?.runs.length;
  return hasText(writer_place) && !hasText(reader_place) ? writer_place : reader_place;
}

/** The last line selected, which stays in sight when the selection is cleared. */
let lastSelected: Place | undefined;

export function drawSource(): Drawing {
  const all = table("flow/line");
  const selected = selectedLine();
  const present = state();
  const largest = all.rows[0];
  // The fragment names no view only where the page opened.
  if (selected ?? !present.view) lastSelected = selected;
  const anchor = lastSelected ?? (largest && openingEnd(largest));
  if (!anchor) return { body: notice("Nothing was read in this part of the run."), legend: [] };

  const flow = selected ? all.rows.find((each) => isFlowOf(each, present)) : largest;
  const stage = new Stage(anchor, selected, flow);
  const previous = stepping(all.rows, flow, -1);
  const next = stepping(all.rows, flow, 1);
  const follow = (side: Side) => () => {
    const first = trafficOf([anchor.key], side).flows.find(
      (each) => each.writer_place.key !== each.reader_place.key,
    );
    if (first) go(following(first, side));
  };
  const move = (direction: 1 | -1) => () =>
    step(selecting((selected ? (stage.listing.neighbour(direction) ?? anchor) : anchor).key));
  const caption = div(
    "caption",
    div("story", flow ? flowCaption(flow, all) : lineCaption(anchor)),
    div(
      "chooser",
      stepButton("‹ Larger", "The next larger flow (p)", flow && previous),
      stepButton(flow ? "Smaller ›" : "Largest flow ›", "The next smaller flow (n)", next),
    ),
  );

  return {
    body: div("source-view", caption, stage.element, flowTable(all, selected)),
    legend: [
      legendEntry("in", "bytes that a line reads"),
      legendEntry("out", "bytes that it wrote, as others read them"),
      stage.scale,
      legendEntry("arc", "a flow within the file"),
      span("entry", "↻ a line that feeds itself"),
      span("faint", selected ? "Click a ribbon to follow it." : "Click a line or a ribbon."),
    ],
    notes: all.notes,
    shown: () => stage.start(),
    keys: {
      ArrowLeft: follow("in"),
      ArrowRight: follow("out"),
      ArrowUp: move(-1),
      ArrowDown: move(1),
      n: () => next && go(next),
      p: () => previous && go(previous),
      t: toggleTable,
    },
  };
}
