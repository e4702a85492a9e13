// Every page works without this script. It keeps pages current, searches as you type, and spares reloads.
"use strict";

const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const announce = (text) => { one("#announcer").textContent = text; };

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target) handle(target, event);
  });
}

async function load(url, body) {
  const response = await fetch(url, { method: body ? "POST" : "GET", body, signal: AbortSignal.timeout(70000) });
  return { response, page: new DOMParser().parseFromString(await response.text(), "text/html") };
}

// replace swaps an element for its newer self, and keeps the focus and the scroll positions inside it.
function replace(element, fresh) {
  const focusable = "a, button, input, select, summary, [tabindex]";
  const focused = all(focusable, element).indexOf(document.activeElement);
  const scrolled = all("[tabindex='0']", element).map((box) => box.scrollTop);
  element.replaceWith(fresh);
  all("[tabindex='0']", fresh).forEach((box, i) => { box.scrollTop = scrolled[i] ?? 0; });
  all(focusable, fresh)[focused]?.focus({ preventScroll: true });
}

// Searching.

const termsOf = (input) => input.value.toLowerCase().split(/\s+/).filter(Boolean);
const matches = (terms, text) => terms.every((term) => text.toLowerCase().includes(term));

function filter(input) {
  const root = one(input.dataset.filter);
  const terms = termsOf(input);
  for (const item of all("[data-words]", root)) item.hidden = !matches(terms, item.dataset.words);
  for (const group of all("[data-filter-group]", root)) group.hidden = !one("[data-words]:not([hidden])", group);
  for (const empty of all("[data-filter-empty]", root)) empty.hidden = Boolean(one("[data-words]:not([hidden])", root));
}
on("input", "[data-filter]", filter);

// Opening every group for a short search would lay out the whole form on each key.
const mostOpened = 60;

function searchSettings(input) {
  const root = one("#more > .fields");
  const terms = termsOf(input);
  const groups = [];
  let found = 0;
  const visit = (container) => [...container.children].filter((item) => {
    if (item.matches(".group")) {
      item.hidden = visit(item.lastElementChild) === 0;
      groups.push(item);
    } else {
      item.hidden = !matches(terms, `${item.dataset.path} ${item.firstElementChild.textContent}`);
      found += item.hidden ? 0 : 1;
    }
    return !item.hidden;
  }).length;
  visit(root);
  for (const group of groups) group.open = terms.length > 0 && !group.hidden && found <= mostOpened;
  one("#more").classList.toggle("searching", terms.length > 0);
  one("#search-result").textContent = terms.length ? `${found || "No"} ${found === 1 ? "setting matches" : "settings match"}.` : "";
}
on("input", "#search-settings", searchSettings);

// Live status.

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

// Credentials.

function conceal() {
  const part = one("#credentials[data-held]");
  if (part?.concealed) replace(part, part.concealed);
  return Boolean(part?.concealed);
}
on("submit", "#credentials form", async (form, event) => {
  event.preventDefault();
  const fresh = await load(form.action, new URLSearchParams(new FormData(form))).then(({ page }) => one("#credentials", page), () => null);
  if (!fresh) return form.submit();
  const shown = one("#credentials"); // after a double click, it is revealed already
  fresh.concealed = shown.concealed ?? shown;
  replace(shown, fresh);
});
on("click", "#conceal", (_, event) => conceal() && event.preventDefault());
addEventListener("pagehide", conceal); // so that the Back button does not show them again

on("click", "[data-copy]", async (button) => {
  const value = one("[data-value]", button.parentElement);
  try {
    await navigator.clipboard.writeText(value.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(value);
    button.textContent = "Selected";
  }
  announce(button.textContent);
  setTimeout(() => { button.textContent = "Copy"; }, 2000);
});

// The editor.

let unsaved = Boolean(one("[data-unsaved]"));
on("input", "#editor [name]", () => { unsaved = true; });
on("click", ".actions a", () => { unsaved = false; });
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

// A row is added or removed by the server, in place.
async function changeRows(form, button) {
  const body = new URLSearchParams(new FormData(form, button));
  form.inert = true;
  const fresh = await load(form.action, body).then(({ page }) => one("#editor", page), () => null);
  form.inert = false;
  if (!fresh) {
    button.dataset.plain = "true";
    return form.requestSubmit(button);
  }
  const search = one("#search-settings")?.value;
  const open = all("details[open]", form).map((details) => details.id);
  form.replaceWith(fresh);
  if (search) searchSettings(Object.assign(one("#search-settings"), { value: search }));
  for (const id of open) document.getElementById(id)?.setAttribute("open", "");
  const target = one("[data-focus]", fresh) ?? one("#problems");
  (target && one("input, select, textarea", target) || target)?.focus();
  unsaved = true;
}
on("submit", "#editor, #confirm", (form, event) => {
  const button = event.submitter;
  if (!["add", "remove"].includes(button?.name) || button.dataset.plain) {
    unsaved = false;
    return;
  }
  event.preventDefault();
  changeRows(form, button);
});

// Text that has one line behaves like a one-line control. Shift+Enter starts a second.
on("keydown", "#editor textarea.text", (area, event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || area.value.includes("\n")) return;
  event.preventDefault();
  area.form.requestSubmit(one("#review"));
});
on("keydown", "#search-settings", (_, event) => event.key === "Enter" && event.preventDefault());
on("click", "#problems a", (link, event) => {
  event.preventDefault();
  const target = document.getElementById(link.hash.slice(1));
  for (let details = target.closest("details"); details; details = details.parentElement.closest("details")) details.open = true;
  (target.matches("details, div") ? one("summary, input, select, textarea, button", target) : target).focus();
});

function checkName(input) {
  one("#destroy").disabled = input.value.trim() !== input.dataset.confirm;
}
on("input", "[data-confirm]", checkName);
all("[data-confirm]").forEach(checkName);

// Usage.

let latest;
on("change", "[data-instant]", async (form) => {
  const url = latest = `${form.action}?${new URLSearchParams(new FormData(form))}`;
  form.ariaBusy = "true";
  const fresh = await load(url).then(({ page }) => one("[data-instant]", page), () => null);
  if (url !== latest) return;
  if (!fresh) return location.assign(url);
  history.replaceState(null, "", url);
  const focused = document.activeElement.id;
  one("[data-instant]").replaceWith(fresh);
  document.getElementById(focused)?.focus({ preventScroll: true });
});

// Menus.

document.addEventListener("toggle", async ({ target: menu }) => {
  if (!menu.open || !menu.dataset.load) return;
  const list = await load(menu.dataset.load).then(({ page }) => one("#tenants", page), () => null);
  if (!list) return;
  all("a", list).find((link) => link.textContent === one(".clip", menu).textContent)?.setAttribute("aria-current", "true");
  one(".popover", menu).replaceChildren(list);
  if (menu.open && matchMedia("(pointer: fine)").matches) one("input", list)?.focus();
}, true);
on("keydown", "#tenants [data-filter]", (_, event) => event.key === "Enter" && one("#tenants li:not([hidden]) a")?.click());
for (const type of ["click", "focusin"]) {
  document.addEventListener(type, ({ target }) => all(".menu[open]").forEach((menu) => { menu.open = menu.contains(target); }));
}
on("keydown", ".menu[open]", (menu, event) => {
  if (event.key !== "Escape") return;
  menu.open = false;
  one("summary", menu).focus();
});
