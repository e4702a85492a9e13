// Shows and hides credentials without a reload.
"use strict";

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
  one("#conceal")?.focus({ preventScroll: true });
});
on("click", "#conceal", (_, event) => {
  if (!conceal()) return;
  event.preventDefault();
  one("#reveal").focus({ preventScroll: true });
});
addEventListener("pagehide", conceal); // so that the Back button does not show them again
