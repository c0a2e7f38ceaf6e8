// Makes elements. Text goes in as text, never as markup.

/** @typedef {Record<string, string | number>} Attributes */

/** @param {Element} element @param {Attributes} attributes */
export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
}

/** @param {?Element} parent @param {string} tag @param {Attributes} [attributes] @param {string} [text] */
export function svg(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  set(element, attributes);
  element.textContent = text;
  parent?.append(element);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {?Element} parent @param {Tag} tag @param {string} [className] @param {string} [text]
 */
export function html(parent, tag, className = "", text = "") {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.textContent = text;
  parent?.append(element);
  return element;
}

/**
 * A button that shows a shape, and gives its name to a tooltip and to screen readers.
 * @param {Element} parent @param {string} name @param {string} shape A path within 16 by 16. @param {() => void} onClick
 */
export function iconButton(parent, name, shape, onClick) {
  const button = html(parent, "button", "cpa-icon");
  svg(svg(button, "svg", { viewBox: "0 0 16 16" }), "path");
  setIcon(button, name, shape);
  button.addEventListener("click", onClick);
  return button;
}

/** @param {HTMLButtonElement} button @param {string} name @param {string} shape */
export function setIcon(button, name, shape) {
  set(button, { type: "button", title: name, "aria-label": name });
  button.querySelector("path")?.setAttribute("d", shape);
}

/** @param {number} value @param {number} least @param {number} most */
export function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}
