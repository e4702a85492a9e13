// Shows another period or measure without a reload.
"use strict";

let latest;
on("change", "[data-instant]", async (form, event) => {
  const query = new URLSearchParams(new FormData(form));
  const url = latest = `${form.action}?${query}`;
  history.replaceState(null, "", url);
  one(".switcher").dataset.load = `/tenants?section=usage&${query}`;
  // The old figures must not stand under the new period. Another measure has the same ones.
  if (event.target.name !== "measure") {
    one("#figures").hidden = true;
    one("#loading").hidden = false;
  }
  const fresh = await load(url).then(({ response, page }) => response.ok && one("[data-instant]", page), () => null);
  if (url !== latest) return;
  if (!fresh) return location.assign(url);
  replace(one("[data-instant]"), fresh);
});
