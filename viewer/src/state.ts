// The selection that all views share. It lives in the URL's fragment and nowhere else, so that
// Back, reloading and links need no further code.

const SHARED = ["view", "process", "part", "at", "writer", "reader", "object", "member"] as const;
/** These belong to one view, and are dropped on leaving it. */
const LOCAL = ["by", "sort", "cell", "zoom"] as const;

/** `at` is the key of a place; `writer` and `reader` are the ends of the selected flow. */
export type State = Partial<Record<(typeof SHARED)[number] | (typeof LOCAL)[number], string>>;

export function state(): State {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/** The link to the present state with some changes. An undefined value removes its key. */
export function href(changes: State): string {
  const present: State = { view: "source", ...state() };
  const stays = (changes.view ?? present.view) === present.view;
  const pairs = [...SHARED, ...LOCAL].flatMap((key) => {
    const kept = stays || (SHARED as readonly string[]).includes(key) ? present[key] : undefined;
    const value = key in changes ? changes[key] : kept;
    // Fragments may hold these characters as they are, which keeps links readable.
    const encode = (text: string) =>
      encodeURIComponent(text).replace(/%(3A|2F|40|2C)/g, decodeURIComponent);
    return value ? [`${key}=${encode(value)}`] : [];
  });
  return `#${pairs.join("&")}`;
}

export function go(changes: State): void {
  location.hash = href(changes);
}

/** As go(), for steps too small to deserve an entry in the history. */
export function step(changes: State): void {
  location.replace(href(changes));
}

/** The changes that select a place and no flow. */
export function selecting(key: string | undefined): State {
  return { at: key, writer: undefined, reader: undefined };
}
