// Every page works without script. This file has what the other scripts share, and what any page may hold.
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

async function load(url, body, headers) {
  const response = await fetch(url, { method: body ? "POST" : "GET", body, headers, signal: AbortSignal.timeout(70000) });
  return { response, page: new DOMParser().parseFromString(await response.text(), "text/html") };
}

// identity tells a control from its neighbours, wherever it has moved to.
const identity = (control) => [control.tagName, control.id, control.getAttribute("href"), control.ariaLabel, control.closest("details")?.id].join();

// replace swaps an element for its newer self, and keeps the focus, the scroll positions and what is open inside it.
function replace(element, fresh) {
  const focusable = "a, button, input, select, summary, [tabindex]";
  const focused = element.contains(document.activeElement) && identity(document.activeElement);
  const scrolled = all("[tabindex='0']", element).map((box) => box.scrollTop);
  const open = all("details[open]", element).map((details) => details.id);
  for (const details of all("details[id]", fresh)) details.open = open.includes(details.id);
  element.replaceWith(fresh);
  all("[tabindex='0']", fresh).forEach((box, i) => { box.scrollTop = scrolled[i] ?? 0; });
  if (focused) all(focusable, fresh).find((control) => identity(control) === focused)?.focus({ preventScroll: true });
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

// Copying and confirming.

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

function checkName(input) {
  one("#destroy").disabled = input.value.trim() !== input.dataset.confirm;
}
on("input", "[data-confirm]", checkName);
all("[data-confirm]").forEach(checkName);

// The second half of a double click sends nothing.
on("submit", "[data-once]", (form, event) => {
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
  setTimeout(() => { form.ariaBusy = null; }, 3000);
});

on("click", "[data-print]", () => print());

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
