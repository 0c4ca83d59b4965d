// The whole program's flow as a graph, beside the same flows as a table.

import { memoize } from "../collections";
import { isCut, type Report, selectedPlace, table, within } from "../data";
import { type Child, div, html, span } from "../dom";
import type { FlowAmounts, Place } from "../model";
import { formatBytes, sum } from "../numbers";
import { href, selecting, state } from "../state";
import { bytesColumn, type Column, dataTable, placeColumn } from "../table";
import type { Drawing } from "../view";
import { chooser, chosen, describe, legendEntry, panel } from "../widgets";
import { drawPicture, type Party } from "./picture";

const CHOICES = { function: "Function", file: "File", thread: "Thread" };
/** The graph's share of the window's width, as in the style sheet. */
const GRAPH_SHARE = 0.6;

interface Parties<R> {
  flows: Report<R>;
  writer: (row: R) => Party;
  reader: (row: R) => Party;
  columns: Column<R>[];
  aside?: Child;
}

function placeParties(by: "function" | "file") {
  const selected = selectedPlace();
  const party = memoize((place: Place): Party => {
    const isSelected = !!selected && within(selected, place);
    return {
      key: place.key,
      name: place.shortName || place.where,
      detail: place.shortName && place.where,
      title: describe({ ...place, via: null }),
      isSelected,
      selects: selecting(isSelected ? undefined : place.key),
    };
  });
  const flows = table(`flow/${by}`);
  type Flow = (typeof flows.rows)[number];
  // Rows that differ only in their `via` need the room for it.
  const named = (place: Place) => (place.via && place.shortName ? { ...place, where: "" } : place);
  return {
    flows,
    writer: (row: Flow) => party(row.writer_place),
    reader: (row: Flow) => party(row.reader_place),
    columns: [
      placeColumn<Flow>("Written by", (row) => named(row.writer_place)),
      placeColumn<Flow>("Read by", (row) => named(row.reader_place)),
    ],
    aside: selected && html("a", { href: href({ view: "source" }) }, "Show the source"),
  };
}

function threadParties() {
  const party = (thread: number | null): Party => {
    const name = thread === null ? "[no thread]" : `Thread ${thread}`;
    const key = String(thread ?? 0);
    const isSelected = state().cell === key;
    const detail = thread === null ? "no code wrote these" : "";
    return { key, name, detail, title: name, isSelected, selects: { cell: isSelected ? "" : key } };
  };
  const flows = table("flow/thread");
  type Flow = (typeof flows.rows)[number];
  const writer = (row: Flow) => party(row.writer_thread);
  const reader = (row: Flow) => party(row.reader_thread);
  const column = (title: string, end: (row: Flow) => Party) => {
    const text = (row: Flow) => end(row).name;
    return { title, text, cell: text };
  };
  return {
    flows,
    writer,
    reader,
    columns: [column("Written by", writer), column("Read by", reader)],
  };
}

function drawParties<R extends FlowAmounts>(by: string, parties: Parties<R>): Drawing {
  const { flows, writer, reader } = parties;
  const { weight = 0, bytes = 0, unique_bytes } = flows.sums as Partial<FlowAmounts>;
  const drawn = flows.rows.filter((row) => row.weight > 0);
  const transfers = drawn.map((row) => ({
    writer: writer(row),
    reader: reader(row),
    bytes: row.weight,
  }));
  const picture = drawPicture(transfers, weight, innerWidth * GRAPH_SHARE - 30);

  const selected = transfers
    .flatMap((each) => [each.writer, each.reader])
    .find((p) => p.isSelected);
  const rows = drawn.filter((row) => !selected || writer(row).isSelected || reader(row).isSelected);
  const amounts: Column<FlowAmounts>[] = [bytesColumn("Bytes", "weight", { share: weight })];
  if (unique_bytes) amounts.push(bytesColumn("Unique", "unique_bytes", { optional: true }));
  const list = dataTable({
    name: "flows",
    noun: "flow",
    rows,
    sums: { weight: selected ? sum(rows, (row) => row.weight) : weight } as typeof flows.sums,
    columns: [...(amounts as Column<R>[]), ...parties.columns],
    selects: (row) => (writer(row).isSelected ? reader(row) : writer(row)).selects,
  });
  const folded = `${formatBytes(bytes - weight)} that are local or stay within a ${by} are left out.`;

  return {
    tools: chooser("By", CHOICES),
    body: div(
      "split graph-view",
      panel(`Flow between ${by}s`, picture.summary, picture.element),
      panel(
        selected ? `${isCut(flows) ? "Larger flows" : "Flows"} of ${selected.name}` : "All flows",
        parties.aside,
        list,
      ),
    ),
    legend: [
      legendEntry("in", "↓ from writer to reader"),
      legendEntry("out", "↑ the same, where it closes a cycle"),
      picture.scale,
      bytes > weight && span("faint", folded),
    ],
    notes: flows.notes,
  };
}

export function drawGraph(): Drawing {
  const by = chosen(CHOICES);
  return by === "thread" ? drawParties(by, threadParties()) : drawParties(by, placeParties(by));
}
