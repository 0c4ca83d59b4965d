// Bytes that were copied, and bytes that were written and never read.

import { table } from "../data";
import { div, span } from "../dom";
import type { Copy, Dead } from "../model";
import { formatBytes, formatShare } from "../numbers";
import { bytesColumn, dataTable, placeColumn, placeColumns, placeSelection } from "../table";
import type { Drawing } from "../view";
import { panel, tile } from "../widgets";

export function drawWaste(): Drawing {
  const copies = table("copies/line");
  const dead = table("dead/line");
  const { bytes_copied = 0, dead_bytes: deadCopies = 0, recopied_bytes = 0 } = copies.sums;
  const { bytes_written = 0, dead_bytes = 0, weight = 0 } = dead.sums;

  const copyList = dataTable<Copy>({
    ...copies,
    name: "copies",
    noun: "line",
    columns: [
      bytesColumn("Copied", "bytes_copied", { share: true }),
      bytesColumn("Never read", "dead_bytes"),
      bytesColumn("Copied again", "recopied_bytes"),
      ...placeColumns("Line", copies.rows),
      placeColumn("Mostly from", (row) => row.source_place),
      placeColumn("Mostly read by", (row) => row.reader_place),
    ],
    ...placeSelection(),
  });
  const fate = (row: Dead) => row.fate ?? "";
  const deadList = dataTable<Dead>({
    ...dead,
    name: "dead",
    noun: "line",
    columns: [
      bytesColumn("Dead", "weight", { share: true }),
      bytesColumn("Written", "bytes_written"),
      bytesColumn("Left at exit", "left_at_exit"),
      ...placeColumns("Line", dead.rows),
      { title: "Fate", cell: fate, text: fate, fits: true },
      placeColumn("By", (row) => row.ended_by_place),
    ],
    ...placeSelection(),
  });
  const part = (label: string, bytes: number, whole: number, noun: string) =>
    tile(
      label,
      formatBytes(bytes),
      whole > 0 && `${formatShare(bytes, whole)} of the bytes ${noun}`,
    );
  const locals =
    dead_bytes > weight &&
    `without ${formatBytes(dead_bytes - weight)} that are local, left at exit or the runtime's own`;

  return {
    body: div(
      "column",
      div(
        "tiles",
        part("Copied", bytes_copied, bytes_written, "written"),
        part("Copied and never read", deadCopies, bytes_copied, "copied"),
        part("Copied again", recopied_bytes, bytes_copied, "copied"),
        part("Dead", weight, bytes_written, "written"),
      ),
      panel("Copies", null, copyList),
      panel("Dead bytes", locals, deadList),
    ),
    legend: span(
      "faint",
      "Dead bytes were written, and then overwritten or freed before anything read them.",
    ),
    notes: [...copies.notes, ...dead.notes],
  };
}
