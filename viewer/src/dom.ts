// Builds elements. Strings always become text nodes, so nothing from a profile is ever markup.

export type Child = Node | string | false | null | undefined | Child[];
type Attribute = string | number | boolean | null | undefined | ((event: Event) => void);
export type Attributes = Record<string, Attribute>;

function append(parent: Element, child: Child): void {
  if (Array.isArray(child)) for (const each of child) append(parent, each);
  else if (child) parent.append(child);
}

function furnish<E extends Element>(element: E, attributes: Attributes, children: Child): E {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value || value === 0) element.setAttribute(name, String(value));
  }
  append(element, children);
  return element;
}

/** An attribute that is a function, such as `onclick`, is a listener. */
export function html<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return furnish(document.createElement(tag), attributes, children);
}

export function svg<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag,
  attributes: Attributes,
  ...children: Child[]
): SVGElementTagNameMap[Tag] {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function div(className: string, ...children: Child[]): HTMLDivElement {
  return html("div", { class: className }, children);
}

export function span(className: string, ...children: Child[]): HTMLSpanElement {
  return html("span", { class: className }, children);
}

export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren();
  append(parent, children);
}

/** The names whose value is true, for a `class` attribute. */
export function classes(names: Record<string, unknown>): string {
  return Object.keys(names)
    .filter((name) => names[name])
    .join(" ");
}
