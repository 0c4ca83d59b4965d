// What each line of code read, and what was read of the bytes that it wrote.

import { groupBy, memoize } from "../collections";
import { table } from "../data";
import type { Flow, FlowEnd, Place, Table } from "../model";
import { sum } from "../numbers";
import type { State } from "../state";

/** Seen from a line: `in` is what it reads, and `out` what others read from it. */
export type Side = "in" | "out";
export const SIDES: Side[] = ["in", "out"];

export interface Traffic {
  /** The flows that the page holds, the largest first. */
  flows: Flow[];
  /** These two count the flows that it does not hold as well. */
  bytes: number;
  localBytes: number;
}

export function nearEnd(flow: Flow, side: Side) {
  return side === "in" ? flow.reader_place : flow.writer_place;
}

export function farEnd(flow: Flow, side: Side) {
  return side === "in" ? flow.writer_place : flow.reader_place;
}

/** Tells apart the ends of flows, which a line has one of for each `via`. */
export function endKey({ key, via }: Place): string {
  return via ? `${key},${via}` : key;
}

/** The changes that select a flow and move to its far end. */
export function following(flow: Flow, side: Side): State {
  const { writer_place, reader_place } = flow;
  return { at: farEnd(flow, side).key, writer: endKey(writer_place), reader: endKey(reader_place) };
}

export function isFlowOf(flow: Flow, { writer, reader }: State): boolean {
  return endKey(flow.writer_place) === writer && endKey(flow.reader_place) === reader;
}

const flowsByEnd = memoize(({ rows }: Table<Flow>) => {
  const drawn = rows.filter((flow) => flow.weight > 0);
  return {
    in: groupBy(drawn, (flow) => flow.reader_place.key),
    out: groupBy(drawn, (flow) => flow.writer_place.key),
  };
});

const endsByKey = memoize(
  ({ rows }: Table<FlowEnd>) => new Map(rows.map((end) => [end.place.key, end])),
);

/** The traffic on one side of the lines with these keys. */
export function trafficOf(keys: string[], side: Side): Traffic {
  const flows = flowsByEnd(table("flow/line"))[side];
  const totals = endsByKey(table("flow/ends"));
  const ends = keys.flatMap((key) => totals.get(key) ?? []);
  return {
    flows: keys.flatMap((key) => flows.get(key) ?? []).sort((a, b) => b.weight - a.weight),
    bytes: sum(ends, (end) => end[side]),
    localBytes: sum(ends, (end) => end[`${side}_local`]),
  };
}
