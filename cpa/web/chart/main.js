// A chart as a Streamlit component. Streamlit's own makes the plot anew whenever its figure changes.

import { Chart } from "./chart.js";

/** @import { ChartData } from "./chart.js" */

/** @type {WeakMap<HTMLElement, Chart>} */
const charts = new WeakMap();

/**
 * Streamlit calls this whenever the data change, and what it returns once the component has gone.
 * @param {{data: ChartData, parentElement: HTMLElement, setTriggerValue: (name: string, value: string) => void}} component
 */
export default async function mount({ data, parentElement, setTriggerValue }) {
  const chart = charts.get(parentElement) ?? new Chart(parentElement);
  charts.set(parentElement, chart);
  chart.onClick = data.clickable ? (id) => setTriggerValue("clicked", id) : null;
  await chart.show(data);
  return () => {
    if (!parentElement.isConnected) chart.close();
  };
}
