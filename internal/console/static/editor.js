// The form that orders and edits.
"use strict";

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
