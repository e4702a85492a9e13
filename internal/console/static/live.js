// Keeps the parts of a page that are marked data-live current, and brings back a page that met an outage.
"use strict";

const drawn = new Map(all("[data-live]").map((part) => [part.id, part.outerHTML]));

async function refresh() {
  const { response, page } = await load(location.href, null, { "Chandler-Refresh": "1" });
  if (response.status >= 500 || response.status === 429) throw new Error(response.statusText);
  // The outage is over, or the page's subject is gone, or we are signed out.
  if (!one("[data-live]") || !one("[data-live]", page)) return reopen();
  const state = one("#state")?.textContent;
  for (const fresh of all("[data-live]", page)) {
    const part = document.getElementById(fresh.id);
    if (!part || part.matches("[data-held]") || drawn.get(fresh.id) === fresh.outerHTML) continue;
    drawn.set(fresh.id, fresh.outerHTML);
    replace(part, fresh);
  }
  all("[data-filter]").forEach(filter);
  if (state !== one("#state")?.textContent) announce(`${one("h1").textContent}: ${one("#state").textContent}`);
}

// A reload would send a form again, and an address with a fragment would not be loaded at all.
const reopen = () => location.replace(location.pathname + location.search);

let timer;
let refreshing = false;
async function poll() {
  if (document.hidden || refreshing) return;
  refreshing = true;
  const failed = await refresh().then(() => false, () => true);
  one("#stale").hidden = !failed || drawn.size === 0;
  refreshing = false;
  schedule();
}
function schedule() {
  clearTimeout(timer);
  if (drawn.size === 0 && !("retries" in document.body.dataset)) return;
  const changing = one(".state.busy, #state .warning") && !one("#platform");
  timer = setTimeout(poll, changing ? 1500 : 5000);
}
schedule();
document.addEventListener("visibilitychange", () => timer && poll());
