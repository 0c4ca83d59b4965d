// Decodes the JSON that src/viewer/ put in the page. A table is decoded when first asked for.

import { groupBy, memoize } from "./collections";
import type { DataObject, DataType, Grain, Member, Place, SourceFile } from "./model";
import type { Table, Tables } from "./model";
import { state } from "./state";

type Kind = "number" | "text" | "place" | "object" | "member";
type Index = number | null;

interface EncodedTable {
  columns: Record<string, Kind>;
  /** Row after row. All but numbers are indices into the page's dictionaries. */
  cells: Index[];
  count: number;
  sums: Record<string, number>;
  totals: Record<string, number>;
  notes: string[];
}

export interface Slice {
  process: string;
  part: string;
  /** A sentence in place of a table says why there is none. */
  tables: Record<string, EncodedTable | string | undefined>;
}

export interface Option {
  value: string;
  label: string;
}

type EncodedPlace = [
  grain: number,
  file: Index,
  line: Index,
  name: number,
  shortName: number,
  where: number,
  via: Index,
  inFunction: Index,
  host: Index,
];

interface EncodedPage {
  command: string;
  /** The options of `bandsaw view` that narrowed the page. */
  options: string;
  warning: string | null;
  note: string | null;
  processes: Option[];
  parts: Option[];
  slices: [Slice, ...Slice[]];
  strings: string[];
  files: SourceFile[];
  places: EncodedPlace[];
  members: Member[];
  types: (Omit<DataType, "members"> & { members: number[] })[];
  objects: (Omit<DataObject, "type" | "place"> & { type: Index; place: Index })[];
}

export const page = JSON.parse(document.getElementById("data")?.textContent ?? "") as EncodedPage;

function entry<T>(dictionary: T[], index: Index | undefined): T | null {
  return dictionary[index ?? -1] ?? null;
}

const GRAINS: Grain[] = ["line", "function", "file"];

export const places: Place[] = [];
for (const [grain, file, line, name, shortName, where, via, inFunction, host] of page.places) {
  const place = {
    grain: GRAINS[grain],
    file: entry(page.files, file),
    line,
    name: page.strings[name],
    shortName: page.strings[shortName],
    where: page.strings[where],
    via: entry(page.strings, via),
    host: entry(places, host),
  } as Place;
  place.key = line === null ? [place.name, place.where].filter(Boolean).join("@") : place.where;
  place.function = entry(places, inFunction) ?? place;
  places.push(place);
}

export const types: DataType[] = page.types.map((type) => ({
  ...type,
  members: type.members.flatMap((member) => page.members[member] ?? []),
}));

export const objects: DataObject[] = page.objects.map((object) => ({
  ...object,
  type: entry(types, object.type),
  place: entry(places, object.place),
}));

const dictionaries: Record<Exclude<Kind, "number">, unknown[]> = {
  text: page.strings,
  place: places,
  object: objects,
  member: page.members,
};

const decode = memoize(({ columns, cells, ...rest }: EncodedTable): unknown => {
  const layout = Object.entries(columns);
  const rows = [];
  for (let next = 0; next < cells.length; ) {
    const row: Record<string, unknown> = {};
    for (const [key, kind] of layout) {
      const cell = cells[next++];
      row[key] = kind === "number" ? cell : entry(dictionaries[kind], cell);
    }
    rows.push(row);
  }
  return { rows, ...rest };
});

/** Thrown when a view needs what the page lacks. The message says how to get it. */
export class Unavailable extends Error {}

export function findSlice(process = "", part = ""): Slice | undefined {
  return page.slices.find((each) => each.process === process && each.part === part);
}

/** The chosen part and process. */
export function slice(): Slice {
  const { process, part } = state();
  return findSlice(process, part) ?? page.slices[0];
}

export type Report<R> = Table<R> & Pick<EncodedTable, "totals" | "notes">;

export function optionalTable<N extends keyof Tables>(name: N): Report<Tables[N]> | undefined {
  return hasTable(name) ? table(name) : undefined;
}

export function hasTable(name: keyof Tables): boolean {
  return typeof slice().tables[name] === "object";
}

export function requireTable(name: keyof Tables): void {
  if (!hasTable(name)) throw new Unavailable(slice().tables[name] as string);
}

export function table<N extends keyof Tables>(name: N): Report<Tables[N]> {
  requireTable(name);
  return decode(slice().tables[name] as EncodedTable) as Report<Tables[N]>;
}

/** Whether the page lacks the table's lightest rows. */
export function isCut({ rows, count = 0 }: Table<unknown>): boolean {
  return rows.length < count;
}

const placesByKey = groupBy(places, (place) => place.key);

export function findPlace(key: string | undefined): Place | undefined {
  return placesByKey.get(key ?? "")?.[0];
}

export function selectedPlace(): Place | undefined {
  return findPlace(state().at);
}

export function selectedObject(): DataObject | undefined {
  const { object } = state();
  return objects.find(({ id }) => String(id) === object);
}

/** Whether `inner` is the same code as `outer`, or a part of it. */
export function within(inner: Place, outer: Place): boolean {
  if (outer.grain === "file" && outer.file) return inner.file === outer.file;
  if (outer.grain === "file") return !inner.file && inner.where === outer.where;
  return inner.key === outer.key || inner.function.key === outer.key;
}

/** The recorded lines of a file by number. */
export const sourceLines = memoize((file: SourceFile) => {
  const lines = new Map<number, string>();
  for (const { first, text } of file.runs)
    text.split("\n").forEach((line, index) => lines.set(first + index, line));
  return lines;
});

/** The text of a place's line without its indentation, or "". */
export function sourceOf({ file, line }: Place): string {
  return (
    (file &&
      sourceLines(file)
        .get(line ?? 0)
        ?.trim()) ??
    ""
  );
}
