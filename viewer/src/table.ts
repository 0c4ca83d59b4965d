// A sortable table. Whatever it does not show, on the screen or in the page at all, it sums into
// one remainder, so that each column adds up to its total.

import { selectedPlace, within } from "./data";
import { type Child, classes, div, fill, html, span } from "./dom";
import { snippet } from "./highlight";
import type { Amount, ObjectRow, Place, PlaceRow, Table } from "./model";
import { counted, formatBytes, formatCount, formatShare, greatest, sum } from "./numbers";
import { go, selecting, type State, state, step } from "./state";
import { bar, notice, objectLink, placeLink } from "./widgets";

export interface TextColumn<R> {
  title: string;
  cell: (row: R) => Child;
  /** What it sorts by. */
  text: (row: R) => string;
  /** As wide as its text, which is short; other columns share what room is left. */
  fits?: boolean;
  /** Gets less of that room than the others. */
  narrow?: boolean;
  /** Dropped from a narrow table. */
  optional?: boolean;
}

export interface AmountColumn<R> {
  title: string;
  key: Amount<R>;
  format: (amount: number) => string;
  /** Adds a bar and the share of the total, or of this whole. */
  share?: boolean | number;
  optional?: boolean;
}

export type Column<R> = TextColumn<R> | AmountColumn<R>;

export interface TableOptions<R> extends Table<R> {
  /** Tells the view's tables apart, in the URL and from one drawing to the next. */
  name: string;
  /** What a row is, in the singular. */
  noun: string;
  columns: Column<R>[];
  selects?: (row: R) => State;
  isSelected?: (row: R) => boolean;
}

type Extras = Pick<AmountColumn<unknown>, "share" | "optional">;

export function countColumn<R>(title: string, key: Amount<R>, extras?: Extras): AmountColumn<R> {
  return { title, key, format: formatCount, ...extras };
}

export function bytesColumn<R>(title: string, key: Amount<R>, extras?: Extras): AmountColumn<R> {
  return { title, key, format: formatBytes, ...extras };
}

export function placeColumn<R>(title: string, placeOf: (row: R) => Place | null): TextColumn<R> {
  const text = (row: R) => {
    const place = placeOf(row);
    return place ? `${place.shortName} ${place.where}` : "";
  };
  return { title, cell: (row) => placeLink(placeOf(row)), text };
}

/** The columns that name a row's place. Lines show their text too, if the page has any. */
export function placeColumns<R extends PlaceRow>(title: string, rows: R[]): Column<R>[] {
  const columns = [placeColumn<R>(title, (row) => row.place)];
  if (rows.some(({ place }) => place.line !== null && place.file?.runs.length)) {
    const text = (row: R) => row.place.where;
    columns.push({ title: "Source", cell: (row) => snippet(row.place), text, optional: true });
  }
  return columns;
}

/** `absent` names the row that has no object. */
export function objectColumns<R extends ObjectRow>(absent?: string): Column<R>[] {
  const typeOf = ({ object }: R) => object?.type?.name ?? "";
  const type = (row: R) =>
    html("span", { class: "faint", title: typeOf(row) }, row.object?.type?.shortName);
  const name = ({ object }: R) => object?.name ?? "";
  return [
    { title: "Object", cell: (row) => objectLink(row.object, absent), text: name },
    { title: "Type", cell: type, text: typeOf, narrow: true },
  ];
}

/** Ties rows to the selected place, whether that is finer or coarser than they are. */
export function placeSelection(): Pick<TableOptions<PlaceRow>, "selects" | "isSelected"> {
  const selected = selectedPlace();
  return {
    selects: ({ place }) => selecting(place.key),
    isSelected: ({ place }) => !!selected && (within(selected, place) || within(place, selected)),
  };
}

function amountOf<R>(row: R, key: Amount<R>): number | null {
  return (row[key] ?? null) as number | null;
}

const collator = new Intl.Collator("en", { numeric: true });

/** The state's `sort` is "table.column", with a minus sign in front to reverse the order. */
function sortKey<R>(table: TableOptions<R>, column: Column<R>): string {
  return `${table.name}.${"key" in column ? String(column.key) : column.title.toLowerCase()}`;
}

function sorted<R>(table: TableOptions<R>, sort = ""): R[] {
  const column = table.columns.find((each) => sortKey(table, each) === sort.replace(/^-/, ""));
  if (!column) return table.rows;
  const sign = sort.startsWith("-") ? -1 : 1;
  const compare =
    "key" in column
      ? (a: R, b: R) => (amountOf(b, column.key) ?? -1) - (amountOf(a, column.key) ?? -1)
      : (a: R, b: R) => collator.compare(column.text(a), column.text(b));
  // The sort is stable, so ties keep the report's order.
  return [...table.rows].sort((a, b) => sign * compare(a, b));
}

function columnClass<R>(column: Column<R>): string {
  const kind =
    "key" in column
      ? { number: true, share: column.share }
      : { elastic: !column.fits, narrow: column.narrow };
  return classes({ ...kind, optional: column.optional });
}

/** A column's claim on the room that is left; the style sheet has the same numbers. */
function elasticity<R>(column: Column<R>): number {
  return "key" in column || column.fits ? 0 : column.narrow ? 1 : 2;
}

function heading<R>(table: TableOptions<R>, column: Column<R>): Child {
  const key = sortKey(table, column);
  const { sort } = state();
  const descends = "key" in column === (sort === key);
  const order = (sort === key || sort === `-${key}`) && (descends ? "descending" : "ascending");
  const onclick = () => step({ sort: sort === key ? `-${key}` : key });
  const button = html("button", { onclick, "data-focus": `sort ${key}` }, column.title);
  return html("th", { class: columnClass(column), "aria-sort": order }, button);
}

function amountCell<R>(
  table: TableOptions<R>,
  column: AmountColumn<R>,
  amount: number | null | undefined,
  longestBar = 0,
): Child {
  const attributes = { class: columnClass(column), "data-key": String(column.key) };
  if (typeof amount !== "number") return html("td", attributes);
  const whole = typeof column.share === "number" ? column.share : (table.sums[column.key] ?? 0);
  return html(
    "td",
    { ...attributes, "data-value": amount, title: formatCount(amount) },
    span(classes({ faint: amount === 0 }), column.format(amount)),
    !!column.share && [
      span("percent", formatShare(amount, whole)),
      span("track", longestBar > 0 && bar(amount, longestBar)),
    ],
  );
}

function summaryRow<R>(
  table: TableOptions<R>,
  kind: string,
  label: Child,
  amount: (key: Amount<R>, total: number) => number,
): HTMLElement {
  const labelled = table.columns.find((column) => !("key" in column));
  const cells = table.columns.map((column) => {
    if (!("key" in column))
      return html("td", { class: columnClass(column) }, column === labelled && label);
    const total = table.sums[column.key];
    return amountCell(table, column, total === undefined ? null : amount(column.key, total));
  });
  return html("tr", { class: kind }, cells);
}

function remainderRow<R>(table: TableOptions<R>, shown: R[], showMore: () => void): Child {
  const rest = (key: Amount<R>, total = 0) => total - sum(shown, (row) => amountOf(row, key) ?? 0);
  const canShowMore = shown.length < table.rows.length;
  const isShort = table.columns.some(
    (column) => "key" in column && rest(column.key, table.sums[column.key]) > 0,
  );
  if (!canShowMore && !isShort) return null;
  const others = table.count
    ? counted(table.count - shown.length, `other ${table.noun}`)
    : `Other ${table.noun}s`;
  const label = canShowMore
    ? html("button", { class: "more", onclick: showMore }, `${others}: show more`)
    : `${others}, too small to be in this page`;
  return summaryRow(table, "remainder", label, rest);
}

function moveFocus(event: Event): void {
  const { key, target } = event as KeyboardEvent;
  if (!(target instanceof HTMLTableRowElement)) return;
  if (key === "Enter") target.click();
  else if (key === "ArrowDown") (target.nextElementSibling as HTMLElement | null)?.focus();
  else if (key === "ArrowUp") (target.previousElementSibling as HTMLElement | null)?.focus();
  else return;
  event.preventDefault();
}

const ROWS_AT_A_TIME = 60;
const ROWS_BEFORE_SELECTED = 600;

export function dataTable<R>(table: TableOptions<R>): HTMLElement {
  if (table.rows.length === 0 && !Object.values(table.sums).some(Boolean))
    return notice(`No ${table.noun}s.`);
  const rows = sorted(table, state().sort);
  const selected = rows.findIndex((row) => table.isSelected?.(row));
  const longestBars = table.columns.map((column) =>
    "key" in column && column.share ? greatest(rows, (row) => amountOf(row, column.key) ?? 0) : 0,
  );

  const bodyRow = (row: R, index: number) => {
    const onclick = (event: Event) => {
      if (table.selects && !(event.target as Element).closest("a")) go(table.selects(row));
    };
    const attributes = {
      class: classes({ selected: table.isSelected?.(row), selectable: table.selects }),
      tabindex: index === 0 || index === selected ? 0 : -1,
      "data-focus": `${table.name} ${index}`,
      onclick,
    };
    const cells = table.columns.map((column, position) =>
      "key" in column
        ? amountCell(table, column, amountOf(row, column.key), longestBars[position])
        : html("td", { class: columnClass(column) }, column.cell(row)),
    );
    return html("tr", attributes, cells);
  };

  const body = html("tbody", { onkeydown: moveFocus });
  const show = (limit: number) => {
    const shown = rows.slice(0, limit);
    // A selected row far down the list comes straight after the rows shown.
    shown.push(...rows.slice(Math.max(selected, limit), selected + 1));
    const showMore = () => show(limit + 4 * ROWS_AT_A_TIME);
    fill(body, shown.map(bodyRow), remainderRow(table, shown, showMore));
  };
  show(ROWS_AT_A_TIME + (selected < ROWS_BEFORE_SELECTED ? Math.max(selected, 0) : 0));

  const headings = table.columns.map((column) => heading(table, column));
  const totals = summaryRow(table, "total", "Total", (_, total) => total);
  const needed = table.columns.filter((column) => !column.optional);
  const scroller = div(
    "table",
    html(
      "table",
      {
        "data-name": table.name,
        style: `--all: ${sum(table.columns, elasticity)}; --needed: ${sum(needed, elasticity)}`,
      },
      html("thead", {}, html("tr", {}, headings)),
      body,
      rows.length > 1 && html("tfoot", {}, totals),
    ),
  );
  scroller.dataset.scroll = `${table.name} ${state().sort ?? ""}`;
  return scroller;
}
