// Grouping and caching, which the language's library lacks.

interface Store<K, V> {
  get(key: K): V | undefined;
  set(key: K, value: V): unknown;
}

/** The value kept under a key, which is made on first use. */
export function obtain<K, V>(store: Store<K, V>, key: K, make: () => V): V {
  let value = store.get(key);
  if (value === undefined) store.set(key, (value = make()));
  return value;
}

/** Keeps the order of first appearance, and the order within each group. */
export function groupBy<T, K>(items: T[], keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) obtain(groups, keyOf(item), () => []).push(item);
  return groups;
}

/** A function that computes its result once for each argument. */
export function memoize<K extends object, V>(compute: (key: K) => V): (key: K) => V {
  const results = new WeakMap<K, V>();
  return (key) => obtain(results, key, () => compute(key));
}

export function range(count: number): number[] {
  return Array.from({ length: count }, (_, index) => index);
}
