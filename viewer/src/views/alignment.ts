// Accesses by size and alignment, and the lines behind the selected cell.

import { groupBy, range } from "../collections";
import { table } from "../data";
import { type Child, classes, div, html, span } from "../dom";
import type { Alignment, PlaceRow } from "../model";
import { formatBrief, formatCount, formatShare, greatest, logarithmic, sum } from "../numbers";
import { href, state } from "../state";
import { countColumn, dataTable, placeColumns, placeSelection } from "../table";
import type { Drawing } from "../view";
import { colourScale, heat, legendEntry, panel, tile } from "../widgets";

/** Greater alignments share the last column: a cache line is the largest unit that is fetched. */
const LAST_COLUMN = 64;
const ALIGNMENTS = range(Math.log2(LAST_COLUMN) + 1).map((power) => 2 ** power);

function cellKey({ access, size, alignment }: Pick<Alignment, "access" | "size" | "alignment">) {
  return `${access},${size},${Math.min(alignment, LAST_COLUMN)}`;
}

function describeCell({ access, size, alignment }: Alignment): string {
  const aligned = alignment >= LAST_COLUMN ? `${LAST_COLUMN} or more` : alignment;
  return `${size}-byte ${access}s aligned to ${aligned}`;
}

const countOf = (rows: Alignment[]) => sum(rows, (row) => row.count);

function grid(access: string, sizes: number[], cells: Map<string, Alignment[]>): Child {
  const most = greatest([...cells.values()], countOf);
  const cell = (size: number, alignment: number) => {
    const key = cellKey({ access, size, alignment });
    const rows = cells.get(key) ?? [];
    const first = rows[0];
    if (!first) return html("td", {});
    const count = countOf(rows);
    const selected = state().cell === key;
    const attributes = {
      class: classes({ heat: true, misaligned: first.misaligned, selected }),
      style: heat(logarithmic(count, 1, most)),
      href: href({ cell: selected ? undefined : key }),
      title: `${formatCount(count)} ${describeCell(first)}`,
      "data-focus": key,
      "data-value": count,
    };
    return html("td", {}, html("a", attributes, !!first.misaligned && "! ", formatBrief(count)));
  };
  const heading = (alignment: number) =>
    html("th", { scope: "col" }, alignment === LAST_COLUMN ? `≥ ${alignment}` : String(alignment));
  const line = (size: number) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, `${size} B`),
      ALIGNMENTS.map((alignment) => cell(size, alignment)),
    );
  return html(
    "table",
    { class: "grid" },
    html("caption", {}, access === "read" ? "Reads" : "Writes"),
    html("tr", {}, html("th", {}, "size"), ALIGNMENTS.map(heading)),
    sizes.map(line),
  );
}

function linePanel(cell: Alignment[] | undefined): Child {
  const lines = table("align/line");
  const all = table("align/size").rows;
  const misaligned = all.filter((row) => row.misaligned);
  const subject = cell ?? (misaligned.length > 0 ? misaligned : all);
  const keys = new Set(subject.map(cellKey));
  const rows = lines.rows.filter((row) => keys.has(cellKey(row)));
  const total = (key: "count" | "line_splits" | "page_splits") => sum(subject, (row) => row[key]);
  const access = (row: Alignment) => `${row.size} B ${row.access} at ${row.alignment}`;
  const list = dataTable<Alignment & PlaceRow>({
    name: "lines",
    noun: "line",
    rows,
    sums: {
      count: total("count"),
      line_splits: total("line_splits"),
      page_splits: total("page_splits"),
    },
    columns: [
      countColumn("Accesses", "count", { share: true }),
      countColumn("Line splits", "line_splits"),
      countColumn("Page splits", "page_splits", { optional: true }),
      ...placeColumns<Alignment & PlaceRow>("Line", rows),
      { title: "Size and alignment", cell: access, text: access, fits: true },
    ],
    ...placeSelection(),
  });
  const everything = misaligned.length > 0 ? "Misaligned accesses" : "All accesses";
  return panel(cell?.[0] ? describeCell(cell[0]) : everything, null, list);
}

export function drawAlignment(): Drawing {
  const { rows, sums, notes } = table("align/size");
  const { count = 0, misaligned_count = 0, line_splits = 0, page_splits = 0 } = sums;
  const cells = groupBy(rows, cellKey);
  const gridOf = (access: string) => {
    const sizes = new Set(rows.filter((row) => row.access === access).map((row) => row.size));
    return grid(
      access,
      [...sizes].sort((a, b) => a - b),
      cells,
    );
  };
  const fault = (label: string, amount: number) =>
    tile(label, formatCount(amount), `${formatShare(amount, count)} of accesses`);
  return {
    body: div(
      "column",
      div(
        "tiles",
        tile("Accesses", formatCount(count)),
        fault("Misaligned", misaligned_count),
        fault("Across two cache lines", line_splits),
        fault("Across two pages", page_splits),
      ),
      div(
        "split alignment-view",
        panel(
          "Size by alignment",
          "the largest power of two that divides the address",
          html("div", { class: "grids", "data-scroll": "grids" }, gridOf("read"), gridOf("write")),
        ),
        linePanel(cells.get(state().cell ?? "")),
      ),
    ),
    legend: [
      colourScale(
        "1",
        `${formatBrief(greatest([...cells.values()], countOf))} accesses, logarithmic`,
      ),
      legendEntry("heat misaligned", "! misaligned: aligned to less than its size"),
      span("faint", "Click a cell for its lines."),
    ],
    notes,
  };
}
