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
});
on("click", "#conceal", (_, event) => conceal() && event.preventDefault());
addEventListener("pagehide", conceal); // so that the Back button does not show them again
