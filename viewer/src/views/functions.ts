// The flat profile, with the callers and callees of the selected function.

import { isCut, selectedPlace, table } from "../data";
import { type Child, div, html, span } from "../dom";
import type { Arc, Calls, Counts, Place } from "../model";
import { formatCount, formatShare, sum } from "../numbers";
import { href, selecting } from "../state";
import { bytesColumn, countColumn, dataTable, placeColumn } from "../table";
import { placeColumns, placeSelection } from "../table";
import type { Drawing } from "../view";
import { chooser, chosen, notice, panel, placeLink, tile } from "../widgets";

const CHOICES = { calls: "Function", function: "Inlined function", line: "Line", file: "File" };

function arcPanel(title: string, arcs: Arc[], other: (arc: Arc) => Place | null, calls?: number) {
  const name = title.toLowerCase();
  const cell = (arc: Arc) => {
    const place = other(arc);
    return place
      ? placeLink({ ...place, where: "" }, selecting(place.key))
      : span("faint", "the system");
  };
  const site = ({ site_place: place }: Arc) => (place?.line ? { ...place, shortName: "" } : null);
  const list = dataTable<Arc>({
    name,
    noun: name.slice(0, -1),
    rows: [...arcs].sort((a, b) => b.instructions - a.instructions),
    sums: { calls: calls ?? sum(arcs, (arc) => arc.calls) },
    columns: [
      { title: "Function", cell, text: (arc) => other(arc)?.shortName ?? "" },
      ...(arcs.some(site) ? [placeColumn("Called at", site)] : []),
      countColumn("Calls", "calls"),
      countColumn("Instructions", "instructions"),
    ],
    selects: (arc) => selecting(other(arc)?.key),
  });
  const element = panel(title, isCut(table("calls/arc")) && "without the smallest calls", list);
  element.classList.add(name);
  return element;
}

function neighbours(row: Calls, whole: number, inlined: Place | null): Child {
  const { key, name, shortName } = row.place;
  const arcs = table("calls/arc").rows;
  const callers = arcs.filter((arc) => arc.callee_place.key === key);
  const callees = arcs.filter((arc) => arc.caller_place?.key === key);
  const share = (label: string, amount: number) =>
    tile(label, formatShare(amount, whole), formatCount(amount));
  return [
    arcPanel("Callers", callers, (arc) => arc.caller_place, row.calls),
    html(
      "section",
      { class: "panel subject" },
      div(
        "spaced",
        html("h2", {}, shortName),
        html("a", { href: href({ view: "source", ...selecting(key) }) }, "Show the source"),
      ),
      name !== shortName && div("signature", name),
      inlined && div("inlined", `${inlined.shortName} was inlined into this function.`),
      div(
        "tiles",
        share("Own instructions", row.instructions),
        share("With callees", row.inclusive_instructions),
        tile("Calls", formatCount(row.calls)),
      ),
    ),
    arcPanel("Callees", callees, (arc) => arc.callee_place),
  ];
}

function drawCalls(): Omit<Drawing, "legend"> {
  const functions = table("calls/function");
  const whole = functions.sums.instructions ?? 0;
  const selected = selectedPlace()?.function;
  const rowOf = (wanted: Place | null) =>
    functions.rows.find(({ place }) => place.key === wanted?.key);
  const row =
    selected?.grain === "function" ? (rowOf(selected) ?? rowOf(selected.host)) : functions.rows[0];
  const inlined =
    selected?.grain === "function" && row?.place.key !== selected.key ? selected : null;
  const list = dataTable<Calls>({
    ...functions,
    // Inclusive counts overlap, so they have no sum.
    sums: { instructions: whole, calls: functions.sums.calls },
    name: "functions",
    noun: "function",
    columns: [
      countColumn("Own instructions", "instructions", { share: true }),
      countColumn("With callees", "inclusive_instructions", { share: whole }),
      countColumn("Calls", "calls"),
      placeColumn("Function", (each) => each.place),
    ],
    selects: placeSelection().selects,
    isSelected: (each) => each === row,
  });
  const absent = `${selected?.shortName ?? "Nothing"} has no calls here.`;
  const detail = row
    ? neighbours(row, whole, inlined)
    : panel("Callers and callees", null, notice(absent));
  return {
    body: div("split", panel("Functions", null, list), div("column", detail)),
    notes: functions.notes,
  };
}

function drawCounts(by: "function" | "line" | "file"): Omit<Drawing, "legend"> {
  const counts = table(`lines/${by}`);
  const list = dataTable<Counts>({
    ...counts,
    name: "counts",
    noun: by,
    columns: [
      countColumn("Instructions", "instructions", { share: true }),
      ...(by === "line" ? [countColumn<Counts>("Executions", "executions")] : []),
      countColumn("Reads", "reads", { optional: true }),
      countColumn("Writes", "writes", { optional: true }),
      bytesColumn("Bytes read", "bytes_read"),
      bytesColumn("Bytes written", "bytes_written"),
      ...placeColumns(CHOICES[by], counts.rows),
    ],
    ...placeSelection(),
  });
  return { body: panel(`Counts by ${CHOICES[by].toLowerCase()}`, null, list), notes: counts.notes };
}

export function drawFunctions(): Drawing {
  const by = chosen(CHOICES);
  return {
    ...(by === "calls" ? drawCalls() : drawCounts(by)),
    tools: chooser("By", CHOICES),
    legend: span("faint", "Click a heading to sort, a row to select it, or a name for its source."),
  };
}
