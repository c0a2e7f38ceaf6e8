// The viewer as a Streamlit component.

import { Viewer } from "./viewer.js";

/** @import { Server } from "./viewer.js" */

/** @type {WeakMap<HTMLElement, Viewer>} */
const viewers = new WeakMap();

/**
 * Streamlit calls this whenever the data change, and what it returns once the component has gone.
 * @param {{data: import("./types.js").Scene, parentElement: HTMLElement} & Server} component
 */
export default async function mount({ data, parentElement, ...server }) {
  // Labels are measured, so their font must be there.
  await document.fonts.load(`12px ${getComputedStyle(parentElement).fontFamily}`);
  const viewer = viewers.get(parentElement);
  if (viewer) viewer.update(data, server);
  else viewers.set(parentElement, new Viewer(parentElement, data, server));
  return () => {
    if (!parentElement.isConnected) viewers.get(parentElement)?.close();
  };
}
