// Loads the plotly.js that Python's plotly brings, when the first chart needs it.

/**
 * @typedef {{points: {customdata?: string[]}[]}} Click
 * @typedef {HTMLElement & {on?: (name: string, listener: (click: Click) => void) => void}} Plot
 * @typedef {{react: (plot: Plot, figure: object) => Promise<unknown>, purge: (plot: Plot) => void}} Plotly
 */

/** @type {Promise<Plotly> | undefined} */
let loading;

export function loadPlotly() {
  loading ??= new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = new URL("../plotly.min.js", import.meta.url).href;
    script.onload = () => resolve(Reflect.get(window, "Plotly"));
    script.onerror = () => {
      loading = undefined;
      reject(new Error("The charts could not be loaded. Reload the page."));
    };
    document.head.append(script);
  });
  return loading;
}
