// Makes elements. A string always becomes text and never markup, so names from a dump are safe in them.

export type Child = Node | string;

/** The content security policy ignores a `style` attribute. Set the element's `style` property instead. */
type Attributes = Record<string, string | number>;

export function html<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  children: Child[] = [],
): HTMLElementTagNameMap[Tag] {
  return filled(document.createElement(tag), attributes, children);
}

export function svg<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  children: Child[] = [],
): SVGElementTagNameMap[Tag] {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** A button that looks like a link. */
export function link(children: Child[], follow: () => void): HTMLButtonElement {
  const button = html("button", { class: "link" }, children);
  button.addEventListener("click", follow);
  return button;
}

function filled<T extends Element>(element: T, attributes: Attributes, children: Child[]): T {
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, String(value));
  }
  for (const child of children) {
    element.append(child);
  }
  return element;
}
