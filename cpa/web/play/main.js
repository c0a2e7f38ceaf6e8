// The table as a Streamlit component.

import { Table } from "./table.js";

/** @import { Screen } from "./types.js" */
/** @import { Server } from "../viewer/viewer.js" */

/** @type {WeakMap<HTMLElement, Table>} */
const tables = new WeakMap();

/** @param {{data: Screen & {problem: string}, parentElement: HTMLElement} & Server} component */
export default async function mount({ data, parentElement, setTriggerValue }) {
  // Labels are measured, so their font must be there.
  await document.fonts.load(`12px ${getComputedStyle(parentElement).fontFamily}`);
  const send = (/** @type {unknown} */ move) => setTriggerValue("move", move);
  const table = tables.get(parentElement) ?? new Table(parentElement, data, send);
  tables.set(parentElement, table);
  table.send = send;
  table.update(data);
  table.refuse(data.problem);
}
