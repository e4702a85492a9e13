// Keeps the parts of a page that are marked data-live current.
"use strict";

const drawn = new Map(all("[data-live]").map((part) => [part.id, part.outerHTML]));

async function refresh() {
  const { response, page } = await load(location.pathname);
  if (response.status >= 500 || response.status === 429) throw new Error(response.statusText);
  if (!one("[data-live]", page)) return location.replace(location.pathname); // it is gone, or we are signed out
  const state = one("#state")?.textContent;
  for (const fresh of all("[data-live]", page)) {
    const part = document.getElementById(fresh.id);
    if (part.matches("[data-held]") || drawn.get(fresh.id) === fresh.outerHTML) continue;
    drawn.set(fresh.id, fresh.outerHTML);
    replace(part, fresh);
  }
  all("[data-filter]").forEach(filter);
  if (state !== one("#state")?.textContent) announce(`${one("h1").textContent}: ${one("#state").textContent}`);
}

let timer;
let refreshing = false;
async function poll() {
  if (document.hidden || refreshing) return;
  refreshing = true;
  one("#stale").hidden = await refresh().then(() => true, () => false);
  refreshing = false;
  schedule();
}
function schedule() {
  clearTimeout(timer);
  timer = setTimeout(poll, one(".state.busy, .state.warning") ? 1500 : 5000);
}
if (drawn.size > 0) {
  schedule();
  document.addEventListener("visibilitychange", poll);
}
