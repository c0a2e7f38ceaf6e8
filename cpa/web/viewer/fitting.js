// Makes the plans of a viewer near the top of a page end within the first screen.

const LEAST_ROOM = 150; // Pixels. With less, the viewer is one that the user scrolls to.
export const MOST_HEIGHT = 560;
const MARGIN = 8;

/** @param {HTMLElement} viewer @param {AbortSignal} signal Ends its work. */
export function keepInWindow(viewer, signal) {
  const page = viewer.closest('[data-testid="stMainBlockContainer"]');
  if (!page) return;
  const fit = () => {
    const board = viewer.querySelector(".cpa-board");
    if (!board) return;
    const room = innerHeight - (board.getBoundingClientRect().top - page.getBoundingClientRect().top) - MARGIN;
    const tallest = room < LEAST_ROOM ? MOST_HEIGHT : Math.min(Math.floor(room), MOST_HEIGHT);
    viewer.style.setProperty("--tallest", `${tallest}px`);
  };
  // The page's height changes whenever something comes or goes above the viewer.
  const resizing = new ResizeObserver(() => requestAnimationFrame(fit));
  resizing.observe(page);
  addEventListener("resize", fit, { signal });
  signal.addEventListener("abort", () => resizing.disconnect());
}
