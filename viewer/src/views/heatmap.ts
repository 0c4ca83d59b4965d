// The struct heat map: a type's members as a list, and its bytes as a picture.

import { groupBy, range } from "../collections";
import { type Child, classes, div, html, span } from "../dom";
import type { Member } from "../model";
import { counted, formatBytes, formatCount, formatShare, greatest, sum } from "../numbers";
import { go, href, state } from "../state";
import { heat } from "../widgets";

const LINE_BYTES = 64;
const MOST_CACHE_LINES = 24;

export interface MemberUse {
  member: Member;
  reads: number;
  writes: number;
  /** Not 0 for a member that is only ever reached by a wider access to the one before it. */
  bytes: number;
  /** Its counts, if it has any, are too small to be in the page. */
  isLeftOut: boolean;
  /** Undefined if the cache was not simulated, and null if they are too few to be in the page. */
  misses?: number | null;
}

export interface Layout {
  /** In order of offset, with those that were never used. */
  uses: MemberUse[];
  /** Of the type; null for raw offsets, between which nothing is known. */
  size: number | null;
  /** All accesses, including those that belong to no member. */
  reads: number;
  writes: number;
}

interface Stretch {
  offset: number;
  size: number;
}

const HOLES = { padding: "padding", copies: "further elements, counted with the first" };

/** Bytes between members. */
interface Hole extends Stretch {
  kind: keyof typeof HOLES;
}

/** An access that fits several members of a union counts for the union, and may be of any of them. */
function isUnused({ member, bytes, isLeftOut }: MemberUse, all: MemberUse[]): boolean {
  const covers = ({ offset, size }: Member) =>
    offset <= member.offset && offset + size >= member.offset + member.size;
  return bytes === 0 && !isLeftOut && !all.some((use) => use.bytes > 0 && covers(use.member));
}

export const bytesOf = (use: MemberUse) => use.bytes;

export function memberName({ name, offset }: Member): string {
  return name ?? `+${offset}`;
}

function isSelected(member: Member): boolean {
  return state().member === String(member.id);
}

function toggling(member: Member) {
  return { member: isSelected(member) ? undefined : String(member.id) };
}

function holesOf({ uses, size }: Layout): Hole[] {
  if (size === null) return [];
  const holes: Hole[] = [];
  let end = 0;
  let copiesEnd = 0;
  const reach = (offset: number, kind: Hole["kind"]) => {
    if (offset > end) holes.push({ offset: end, size: offset - end, kind });
    end = Math.max(end, offset);
  };
  for (const member of [...uses.map((use) => use.member), { offset: size, size: 0, extent: 0 }]) {
    if (member.offset >= copiesEnd) reach(copiesEnd, "copies");
    reach(member.offset, "padding");
    end = Math.max(end, member.offset + member.size);
    copiesEnd = Math.max(copiesEnd, member.offset + (member.extent ?? 0));
  }
  return holes;
}

function numberCell(amount: number | null | undefined, key?: string): Child {
  if (amount === null) return html("td", { class: "number faint" }, "few");
  const attributes = { class: classes({ number: true, faint: !amount }), "data-key": key };
  return html("td", { ...attributes, "data-value": amount }, formatCount(amount ?? 0));
}

/** The members as they are declared, nested, with their counts. */
export function declaration(layout: Layout): Child {
  const { uses } = layout;
  const most = greatest(uses, bytesOf);
  const hasMisses = uses.some((use) => use.misses !== undefined);
  const indented = (depth: number, ...content: Child[]) =>
    html("td", { class: "elastic member", style: `--depth: ${depth}` }, content);
  const blanks = (count: number) => range(count).map(() => html("td", {}));
  const countColumns = hasMisses ? 3 : 2;

  let scopes: string[] = [];
  const memberRows = (use: MemberUse) => {
    const { member } = use;
    const path = memberName(member).split(".");
    const outer = path.slice(0, -1);
    const shared = outer.findIndex((scope, depth) => scopes[depth] !== scope);
    scopes = path; // A union has a row of its own, which opens its scope.
    const openings = outer.map(
      (scope, depth) =>
        shared >= 0 &&
        depth >= shared &&
        html(
          "tr",
          {},
          blanks(2),
          indented(depth, span("faint", `${scope}:`)),
          blanks(countColumns),
        ),
    );
    const used = !isUnused(use, uses);
    const attributes = {
      class: classes({ selectable: true, selected: isSelected(member), faint: !used }),
      title: `${member.type_name ?? ""} ${memberName(member)}`,
      onclick: () => go(toggling(member)),
    };
    const row = html(
      "tr",
      attributes,
      numberCell(member.offset),
      numberCell(member.size),
      indented(
        outer.length,
        html("span", {
          class: `swatch ${used ? "heat" : "untouched"}`,
          style: heat(use.bytes / most),
        }),
        span("name", path.at(-1)),
        span("faint", member.type_name),
      ),
      numberCell(use.isLeftOut ? null : use.reads, "reads"),
      numberCell(use.isLeftOut ? null : use.writes, "writes"),
      hasMisses && numberCell(use.misses, "misses"),
    );
    return [openings, row];
  };
  const holeRow = ({ offset, size, kind }: Hole) =>
    html(
      "tr",
      { class: "faint" },
      numberCell(offset),
      numberCell(size),
      indented(0, span(`swatch ${kind}`), HOLES[kind]),
      blanks(countColumns),
    );
  const rows = [
    ...uses.map((use) => ({ offset: use.member.offset, content: memberRows(use) })),
    ...holesOf(layout).map((hole) => ({ offset: hole.offset, content: holeRow(hole) })),
  ].sort((a, b) => a.offset - b.offset);

  const reads = layout.reads - sum(uses, (use) => use.reads);
  const writes = layout.writes - sum(uses, (use) => use.writes);
  const unattributed = html(
    "tr",
    { class: "remainder" },
    blanks(2),
    indented(
      0,
      `${uses.some((use) => use.isLeftOut) ? "Unattributed or left out" : "Unattributed"}: ${formatShare(reads + writes, layout.reads + layout.writes)}`,
    ),
    numberCell(reads, "reads"),
    numberCell(writes, "writes"),
    blanks(countColumns - 2),
  );
  const titles = [
    "Offset",
    "Size",
    "Member",
    "Reads",
    "Writes",
    ...(hasMisses ? ["D1 misses"] : []),
  ];
  const heading = (title: string) => html("th", { class: title !== "Member" && "number" }, title);
  return html(
    "div",
    { class: "table", "data-scroll": `members ${state().object ?? ""}` },
    html(
      "table",
      { "data-name": "members" },
      html("thead", {}, html("tr", {}, titles.map(heading))),
      html(
        "tbody",
        {},
        rows.map((row) => row.content),
      ),
      html("tfoot", {}, unattributed),
    ),
  );
}

/** The bytes of one element, a cache line to a row. Of a large type, the busiest lines. */
export function byteMap(layout: Layout): Child {
  const { uses } = layout;
  const most = greatest(uses, bytesOf);
  const end = layout.size ?? greatest(uses, ({ member }) => member.offset + member.size);
  const width = Math.min(end, LINE_BYTES);
  const lineOf = (offset: number) => Math.floor(offset / LINE_BYTES);
  const busiest = [...groupBy(uses, ({ member }) => lineOf(member.offset))]
    .sort(([, a], [, b]) => sum(b, bytesOf) - sum(a, bytesOf))
    .map(([line]) => line);
  const lineCount = Math.ceil(end / LINE_BYTES);
  const lines =
    lineCount <= MOST_CACHE_LINES
      ? range(lineCount)
      : busiest.slice(0, MOST_CACHE_LINES).sort((a, b) => a - b);

  const position = ({ offset, size }: Stretch, line: number) => {
    const first = Math.max(offset - line * LINE_BYTES, 0);
    const last = Math.min(offset + size - line * LINE_BYTES, width);
    return (
      last > first && `left: ${(100 * first) / width}%; width: ${(100 * (last - first)) / width}%`
    );
  };
  const block = (use: MemberUse, line: number) => {
    const { member } = use;
    const place = position(member, line);
    const amount = use.isLeftOut
      ? "little"
      : isUnused(use, uses)
        ? "unused"
        : formatBytes(use.bytes);
    const attributes = {
      class: classes({
        heat: !isUnused(use, uses),
        untouched: isUnused(use, uses),
        selected: isSelected(member),
      }),
      style: `${place || ""}; ${heat(use.bytes / most)}`,
      href: href(toggling(member)),
      title: `${memberName(member)}: ${amount}`,
      "data-focus": `member ${member.id} ${line}`,
    };
    const name = span("name", memberName(member).split(".").at(-1));
    return place && html("a", attributes, name, span("where", amount));
  };
  // The members of a union overlap: the busiest is drawn last.
  const coldestFirst = [...uses].sort((a, b) => bytesOf(a) - bytesOf(b));
  const holes = holesOf(layout);
  const cacheLine = (line: number) => [
    span("offset", String(line * LINE_BYTES)),
    div(
      "bytes",
      holes.map((hole) => {
        const style = position(hole, line);
        return style && html("span", { class: hole.kind, style, title: HOLES[hole.kind] });
      }),
      coldestFirst.map((use) => block(use, line)),
    ),
  ];
  const tick = width > 16 ? 8 : width > 8 ? 4 : 1;
  const ticks = range(Math.ceil(width / tick)).map((index) =>
    html("span", { style: `left: ${(100 * index * tick) / width}%` }, `+${index * tick}`),
  );
  const omitted = lineCount - lines.length;
  return html(
    "div",
    { class: classes({ "byte-map": true, dense: lines.length > 4 }) },
    span(""),
    div("ticks", ticks),
    lines.map(cacheLine),
    omitted > 0 && [span(""), span("aside", `${counted(omitted, "quieter cache line")} left out`)],
  );
}
