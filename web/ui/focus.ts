// A browser drops the focus to the body when the focused element goes, and the next Tab may start from the top.

/** Hands the focus to the nearest surviving ancestor that can take it: a pane, a list or a table. */
export function keepFocusInPlace(): void {
  let path: HTMLElement[] = [];
  addEventListener('focusin', (event) => {
    path = event.composedPath().filter((target) => target instanceof HTMLElement);
  });
  new MutationObserver(() => {
    const focused = path.at(0);
    if (!focused || (focused.isConnected && !focused.matches(':disabled'))) return;
    const heir = path.slice(1).find((element) => element.isConnected && element.hasAttribute('tabindex'));
    path = [];
    if (document.activeElement === document.body || document.activeElement === focused)
      heir?.focus({ preventScroll: true });
  }).observe(document.body, { childList: true, subtree: true, attributeFilter: ['disabled'] });
}
