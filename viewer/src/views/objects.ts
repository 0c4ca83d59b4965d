// Data objects, with the layout of the selected one and the lines that use it.

import { isCut, optionalTable, selectedObject, selectedPlace, table, within } from "../data";
import { type Child, div, html, span } from "../dom";
import type { DataObject, LineAccesses, Member, ObjectAccesses } from "../model";
import { counted, formatBytes, formatCount, greatest, sum } from "../numbers";
import { href, state } from "../state";
import { bytesColumn, type Column, countColumn, dataTable, objectColumns } from "../table";
import { placeColumns, placeSelection } from "../table";
import type { Drawing } from "../view";
import { colourScale, legendEntry, panel, placeLink, selectingObject } from "../widgets";
import { byteMap, bytesOf, declaration, type Layout, memberName } from "./heatmap";

const ROWS_IN_SIGHT = 20;

const hasParts = ({ uses }: Layout) => uses.length > 1 || uses.some(({ member }) => member.name);

/** The selected object, else the one that the selected code uses most, else the busiest struct. */
function subjectAmong(rows: ObjectAccesses[]): ObjectAccesses | undefined {
  const place = selectedPlace();
  const object =
    selectedObject() ??
    table("data/line").rows.find((row) => place && within(row.place, place))?.object;
  const isStruct = (row: ObjectAccesses) => (row.object?.type?.members.length ?? 0) > 1;
  return (
    rows.find((row) => row.object === object) ??
    rows.slice(0, ROWS_IN_SIGHT).find(isStruct) ??
    rows[0]
  );
}

function layoutOf({ object, reads, writes, weight }: ObjectAccesses): Layout {
  const ofObject = <R extends { object: DataObject | null }>(rows: R[]) =>
    rows.filter((row) => row.object === object);
  const used = ofObject(table("data/member").rows);
  const isWhole = sum(used, (row) => row.weight) === weight;
  const misses = optionalTable("cache/field");
  const missed = misses && ofObject(misses.rows);
  const members = new Set([
    ...(object?.type?.members ?? []),
    ...used.flatMap((row) => row.member ?? []),
  ]);
  const useOf = (member: Member) => {
    const own = used.filter((row) => row.member === member);
    const ownMisses = missed?.filter((row) => row.member === member);
    return {
      member,
      reads: sum(own, (row) => row.reads),
      writes: sum(own, (row) => row.writes),
      bytes: sum(own, (row) => row.bytes_read + row.bytes_written),
      isLeftOut: own.length === 0 && !isWhole,
      misses:
        misses && ownMisses?.length === 0 && isCut(misses)
          ? null
          : ownMisses && sum(ownMisses, (row) => row.d1_read_misses + row.d1_write_misses),
    };
  };
  const uses = [...members].sort((a, b) => a.offset - b.offset).map(useOf);
  return { uses, size: object?.type?.size ?? null, reads, writes };
}

function facts({ object, blocks, peak_bytes }: ObjectAccesses): Child {
  if (!object) return null;
  const { type, type_inferred, place, kind } = object;
  const fact = (label: string, ...value: Child[]) => div("", span("faint", label), value);
  return div(
    "facts",
    fact(
      type_inferred ? "Inferred type" : "Type",
      html("span", { class: "name", title: type?.name }, type?.shortName ?? "unknown"),
      !!type?.size && `${formatCount(type.size)} B`,
    ),
    place && fact(kind === "heap" ? "Allocated by" : "Belongs to", placeLink(place)),
    !!blocks && fact("Heap", `${counted(blocks, "block")}, peak ${formatBytes(peak_bytes ?? 0)}`),
  );
}

function layoutPanel(subject: ObjectAccesses, layout: Layout): HTMLElement {
  const { object } = subject;
  const assumption =
    layout.size === null
      ? "raw offsets, since the type is unknown"
      : "one element, drawn as if it began a cache line";
  const element = panel(
    object ? html("span", { title: object.name }, object.shortName) : "Unknown data",
    hasParts(layout) && assumption,
    facts(subject),
    hasParts(layout) && [byteMap(layout), declaration(layout)],
  );
  element.classList.add("layout");
  return element;
}

function linePanel({ object, reads, writes }: ObjectAccesses, { uses }: Layout): HTMLElement {
  const use = uses.find(({ member }) => String(member.id) === state().member);
  const rows = table("data/line").rows.filter(
    (row) => row.object === object && (!use || row.member === use.member),
  );
  const member = (row: LineAccesses) => (row.member ? memberName(row.member) : "");
  const hasMembers = !use && new Set(rows.map(member)).size > 1;
  const columns: Column<LineAccesses>[] = [
    countColumn("Reads", "reads"),
    countColumn("Writes", "writes"),
    ...(hasMembers ? [{ title: "Member", cell: member, text: member, narrow: true }] : []),
    countColumn("Stride", "stride", { optional: true }),
    ...placeColumns("Line", rows),
  ];
  const sums = use ? { reads: use.reads, writes: use.writes } : { reads, writes };
  return panel(
    `Lines that use ${use ? memberName(use.member) : "it"}`,
    use && html("a", { href: href({ member: undefined }) }, "Show all members"),
    dataTable({ name: "uses", noun: "line", rows, sums, columns, ...placeSelection() }),
  );
}

export function drawObjects(): Drawing {
  const objects = table("data/object");
  const subject = subjectAmong(objects.rows);
  const layout = subject && layoutOf(subject);
  const list = dataTable<ObjectAccesses>({
    ...objects,
    name: "objects",
    noun: "object",
    columns: [
      bytesColumn("Bytes", "weight", { share: true }),
      countColumn("Reads", "reads", { optional: true }),
      countColumn("Writes", "writes", { optional: true }),
      ...objectColumns<ObjectAccesses>(),
    ],
    selects: ({ object }) => selectingObject(object),
    isSelected: (row) => row === subject,
  });
  const detail = subject && layout && [layoutPanel(subject, layout), linePanel(subject, layout)];
  return {
    body: div(
      "split objects-view",
      panel("Objects", "bytes read and written", list),
      div("column", detail),
    ),
    legend: layout &&
      hasParts(layout) && [
        colourScale("0", `${formatBytes(greatest(layout.uses, bytesOf))} read and written`),
        legendEntry("untouched", "never used"),
        legendEntry("padding", "padding"),
        span("faint", "Click a member for its lines."),
      ],
    notes: objects.notes,
  };
}
