// Streamlit adds an entry to the history for every value written to the address, so Back would take a dozen presses.
// This keeps one entry a page. It is a plain script, since it must run before the page's first value arrives.

if (!Object.hasOwn(history, "pushState")) {
  // A new page writes its first values before the browser has left the old one, whose address Back must find whole.
  /** @type {?string} */
  let left = null;
  /** @param {MouseEvent} event */
  const noteLeaving = (event) => {
    const isLink = event.target instanceof Element && event.target.closest("a[href]");
    left = isLink ? location.href : null;
  };
  addEventListener("click", noteLeaving, true);

  history.pushState = (state, title, url) => {
    if (new URL(url ?? "", location.href).pathname === location.pathname) {
      history.replaceState(state, title, url);
      dispatchEvent(new Event("cpa-address-written"));
      return;
    }
    if (left) history.replaceState(history.state, "", left);
    left = null;
    History.prototype.pushState.call(history, state, title, url);
  };
}
