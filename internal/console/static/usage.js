// Shows another period or measure without a reload.
"use strict";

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
