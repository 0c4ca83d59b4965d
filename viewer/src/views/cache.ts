// Simulated cache misses and modelled cycles, by code or by object.

import { selectedObject, table } from "../data";
import { type Child, div, span } from "../dom";
import type { Misses, ObjectRow, PlaceRow } from "../model";
import { formatBrief, formatCount, formatShare } from "../numbers";
import { type Column, countColumn, dataTable, objectColumns } from "../table";
import { placeColumns, placeSelection } from "../table";
import type { Drawing } from "../view";
import { chooser, chosen, panel, selectingObject, tile } from "../widgets";

const CHOICES = { line: "Line", function: "Function", file: "File", object: "Object" };

function dataColumns<R extends Misses>(): Column<R>[] {
  const columns: Column<Misses>[] = [
    countColumn("Modelled cycles", "cycles", { share: true }),
    countColumn("D1 read", "d1_read_misses"),
    countColumn("D1 write", "d1_write_misses"),
    countColumn("LL read", "ll_read_misses"),
    countColumn("LL write", "ll_write_misses"),
  ];
  return columns as Column<R>[];
}

function placeTable(by: "line" | "function" | "file"): Child {
  const misses = table(`cache/${by}`);
  return dataTable<Misses & PlaceRow>({
    ...misses,
    name: "misses",
    noun: by,
    columns: [
      ...dataColumns<Misses & PlaceRow>(),
      countColumn("I1", "i1_misses", { optional: true }),
      countColumn("LL code", "ll_instruction_misses", { optional: true }),
      ...placeColumns(CHOICES[by], misses.rows),
    ],
    ...placeSelection(),
  });
}

function objectTable(): Child {
  const selected = selectedObject();
  return dataTable<Misses & ObjectRow>({
    ...table("cache/object"),
    name: "misses",
    noun: "object",
    columns: [
      ...dataColumns<Misses & ObjectRow>(),
      ...objectColumns<Misses & ObjectRow>("instructions, and fetching them"),
    ],
    selects: ({ object }) => ({ ...selectingObject(object), view: "cache" }),
    isSelected: ({ object }) => object === selected,
  });
}

export function drawCache(): Drawing {
  const by = chosen(CHOICES);
  const { totals, notes } = table("cache/file");
  const total = (...keys: string[]) => keys.reduce((sum, key) => sum + (totals[key] ?? 0), 0);
  const rate = (label: string, misses: number, whole: number, noun: string) =>
    tile(
      label,
      formatCount(misses),
      `${formatShare(misses, whole)} of ${formatBrief(whole)} ${noun}`,
    );
  const accesses = total("reads", "writes");
  const instructions = total("instructions");
  const perInstruction = (total("cycles") / (instructions || 1)).toFixed(2);
  return {
    tools: chooser("By", CHOICES),
    body: div(
      "column",
      div(
        "tiles",
        tile("Modelled cycles", formatCount(total("cycles")), `${perInstruction} per instruction`),
        rate("D1 misses", total("d1_read_misses", "d1_write_misses"), accesses, "accesses"),
        rate("LL data misses", total("ll_read_misses", "ll_write_misses"), accesses, "accesses"),
        rate("I1 misses", total("i1_misses"), instructions, "instructions"),
      ),
      panel(`Misses by ${by}`, notes[0], by === "object" ? objectTable() : placeTable(by)),
    ),
    legend: span(
      "faint",
      "D1 and I1 are the first-level data and instruction caches, and LL is the last level. " +
        "Misses are simulated, and cycles are modelled.",
    ),
    notes,
  };
}
