// Numbers as the text reports write them, and a little arithmetic.

function threeDigits(value: number, units: string[]): string {
  let unit = 0;
  for (; value >= 999.5 && unit < units.length - 1; unit++) value /= 1000;
  const decimals = unit === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return value.toFixed(decimals) + (units[unit] ?? "");
}

export function formatBytes(bytes: number): string {
  return threeDigits(bytes, [" B", " kB", " MB", " GB", " TB", " PB"]);
}

export function formatBrief(count: number): string {
  return threeDigits(count, ["", "k", "M", "G", "T", "P"]);
}

const grouping = new Intl.NumberFormat("en-US");

export function formatCount(count: number): string {
  return grouping.format(count);
}

export function formatShare(part: number, whole: number): string {
  if (whole === 0) return "";
  const percent = (100 * part) / whole;
  return part > 0 && percent < 0.05 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

/** "1 flow", "2,000 flows". */
export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function sum<T>(items: T[], amount: (item: T) => number): number {
  return items.reduce((total, item) => total + amount(item), 0);
}

/** The greatest amount, or 0. */
export function greatest<T>(items: T[], amount: (item: T) => number): number {
  return items.reduce((most, item) => Math.max(most, amount(item)), 0);
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(value, most));
}

/** The greatest of 1, 2 or 5 times a power of ten that is at most `value`; at least 1. */
export function roundDown(value: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return power * ([5, 2].find((step) => step * power <= value) ?? 1);
}

/** Where `value` lies between two positive numbers on a logarithmic scale, from 0 to 1. */
export function logarithmic(value: number, least: number, most: number): number {
  return most > least ? Math.log(value / least) / Math.log(most / least) : 1;
}

export interface Extent {
  centre: number;
  size: number;
}

/** Moves extents, which are in order, as little as it takes to leave `gap` between them. */
export function spread(extents: Extent[], gap: number): void {
  // Neighbours that collide join into a run, which sits where its members wish on average.
  const runs: { members: Extent[]; size: number; wishes: number }[] = [];
  const start = (run: (typeof runs)[number]) => run.wishes / run.members.length;
  for (const extent of extents) {
    let run = { members: [extent], size: extent.size, wishes: extent.centre - extent.size / 2 };
    for (let last; (last = runs.at(-1)) && start(last) + last.size + gap > start(run); runs.pop())
      run = {
        members: [...last.members, ...run.members],
        size: last.size + gap + run.size,
        wishes: last.wishes + run.wishes - run.members.length * (last.size + gap),
      };
    runs.push(run);
  }
  for (const run of runs) {
    let edge = start(run);
    for (const member of run.members) {
      member.centre = edge + member.size / 2;
      edge += member.size + gap;
    }
  }
}
