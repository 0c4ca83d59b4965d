// The shape of what the page holds, once decoded. Rows have the keys of the JSON reports, but a
// place is one cell, and `weight` is the amount that the report ranks by.

export interface SourceFile {
  path: string;
  name: string;
  /** Stretches of recorded text. A large file has only those around the places in the page. */
  runs: { first: number; text: string }[];
}

export type Grain = "line" | "function" | "file";

export interface Place {
  /** Equal for the places that are the same code, whatever their `via`. */
  key: string;
  grain: Grain;
  file: SourceFile | null;
  line: number | null;
  name: string;
  shortName: string;
  /** "file.c:12", "file.c", a binary's name, or "" for a writer that is no code. */
  where: string;
  via: string | null;
  /** The function that a line is in; otherwise the place itself. */
  function: Place;
  /** For a function that was inlined, one that holds its code. */
  host: Place | null;
}

export interface Member {
  id: number;
  name: string | null;
  type_name: string | null;
  offset: number;
  size: number;
  /** In an array of structs: to the end of its last copy. */
  extent: number | null;
}

export interface DataType {
  id: number;
  name: string;
  shortName: string;
  size: number | null;
  members: Member[];
}

export interface DataObject {
  id: number;
  kind: string;
  name: string;
  shortName: string;
  type: DataType | null;
  type_inferred: boolean;
  /** The line that allocated it, or the function that it belongs to. */
  place: Place | null;
}

export interface Row {
  weight: number;
}

export interface PlaceRow extends Row {
  place: Place;
}

export interface ObjectRow extends Row {
  object: DataObject | null;
}

export interface FlowAmounts extends Row {
  bytes: number;
  unique_bytes?: number | null;
}

export interface Flow extends FlowAmounts {
  writer_place: Place;
  reader_place: Place;
}

export interface ThreadFlow extends FlowAmounts {
  writer_thread: number | null;
  reader_thread: number;
}

/** All that a line read and had read from it, including flows that the page does not hold. */
export interface FlowEnd extends PlaceRow {
  in: number;
  in_local: number;
  out: number;
  out_local: number;
}

export interface Accesses extends Row {
  reads: number;
  writes: number;
  bytes_read: number;
  bytes_written: number;
}

export interface Counts extends PlaceRow, Accesses {
  executions: number | null;
  instructions: number;
}

export interface Calls extends PlaceRow {
  calls: number;
  instructions: number;
  inclusive_instructions: number;
}

export interface Arc extends Row {
  caller_place: Place | null;
  callee_place: Place;
  site_place: Place | null;
  calls: number;
  instructions: number;
}

export interface ObjectAccesses extends ObjectRow, Accesses {
  blocks: number | null;
  peak_bytes: number | null;
}

export interface MemberAccesses extends ObjectRow, Accesses {
  member: Member | null;
}

export interface LineAccesses extends MemberAccesses, PlaceRow {
  stride: number | null;
}

export interface Alignment extends Row {
  access: string;
  size: number;
  alignment: number;
  misaligned: number;
  misaligned_count: number;
  count: number;
  line_splits: number;
  page_splits: number;
}

export interface Misses extends Row {
  i1_misses: number;
  d1_read_misses: number;
  d1_write_misses: number;
  ll_instruction_misses: number;
  ll_read_misses: number;
  ll_write_misses: number;
  cycles: number;
}

export interface Dead extends PlaceRow {
  bytes_written: number;
  dead_bytes: number;
  left_at_exit: number;
  /** What mostly became of the bytes, and the code that did it. */
  fate: string | null;
  ended_by_place: Place | null;
}

export interface Copy extends PlaceRow {
  bytes_copied: number;
  dead_bytes: number;
  recopied_bytes: number;
  source_place: Place | null;
  reader_place: Place | null;
}

/** A stretch of addresses in the picture of one level of detail. */
export interface AddressRange extends ObjectRow {
  level: number;
  /** Of the level's bins, in instructions. */
  duration: number;
  address: number;
  end: number;
}

export interface TimeCell extends ObjectRow {
  /** The index of its row among the address ranges. */
  range: number;
  column: number;
  place: Place | null;
  /** The weight counts the reads too. */
  writes: number;
}

/** The tables, named by view and `--by`. src/viewer/tables.c has the same list. */
export interface Tables {
  "flow/line": Flow;
  "flow/ends": FlowEnd;
  "flow/function": Flow;
  "flow/file": Flow;
  "flow/thread": ThreadFlow;
  "flow/data": Flow & ObjectRow;
  "lines/line": Counts;
  "lines/function": Counts;
  "lines/file": Counts;
  "calls/function": Calls;
  "calls/arc": Arc;
  "data/object": ObjectAccesses;
  "data/line": LineAccesses;
  "data/member": MemberAccesses;
  "addresses/ranges": AddressRange;
  "addresses/cells": TimeCell;
  "align/size": Alignment;
  "align/line": Alignment & PlaceRow;
  "cache/line": Misses & PlaceRow;
  "cache/function": Misses & PlaceRow;
  "cache/file": Misses & PlaceRow;
  "cache/object": Misses & ObjectRow;
  "cache/field": Misses & ObjectRow & { member: Member | null };
  "dead/line": Dead;
  "copies/line": Copy;
}

/** The keys of a row that hold amounts. */
export type Amount<R> = {
  [K in keyof R]-?: R[K] extends number | null | undefined ? K : never;
}[keyof R];

export interface Table<R> {
  /** The heaviest rows, in order. */
  rows: R[];
  /** These two include the rows that the page does not hold. */
  count?: number;
  sums: Partial<Record<Amount<R>, number>>;
}
