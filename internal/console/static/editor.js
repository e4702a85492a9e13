// The form that orders and edits. Each step is sent in place, so the draft outlives a failed request and the browser's
// Back. It rests in this page's memory alone, since it may hold passwords.
"use strict";

// The braces keep these names apart from those of the other scripts.
{
  // Searching.

  // Opening every group for a short search would lay out the whole form on each key.
  const mostOpened = 60;

  function searchSettings(input) {
    const terms = termsOf(input);
    const groups = [];
    let found = 0;
    const visit = (container) => [...container.children].filter((item) => {
      if (item.matches(".group")) {
        item.hidden = visit(item.lastElementChild) === 0;
        groups.push(item);
      } else {
        const about = all(".about", item).map((part) => part.textContent).join(" ");
        item.hidden = !matches(terms, `${item.dataset.path} ${about}`);
        found += item.hidden ? 0 : 1;
      }
      return !item.hidden;
    }).length;
    const featured = one("#featured");
    const more = one("#more");
    if (featured) featured.hidden = visit(featured) === 0;
    if (more) more.hidden = visit(more.lastElementChild) === 0;
    if (more && terms.length > 0) more.open = true;
    for (const group of groups) {
      group.open = terms.length > 0 ? !group.hidden && found <= mostOpened : group.matches("[data-open]");
    }
    input.form.classList.toggle("searching", terms.length > 0);
    one("#search-result").textContent = terms.length ? `${found || "No"} ${found === 1 ? "setting matches" : "settings match"}.` : "";
  }
  on("input", "#search-settings", searchSettings);
  on("keydown", "#search-settings", (_, event) => event.key === "Enter" && event.preventDefault());

  // The price, while the user types.

  const typingPause = 400;
  let priceTimer;
  let latestQuestion = 0;

  function updatePrice(delay) {
    const box = one("#editor #price");
    const question = ++latestQuestion;
    clearTimeout(priceTimer);
    if (!box) return;
    box.setAttribute("aria-busy", "true");
    priceTimer = setTimeout(async () => {
      const form = box.closest("form");
      const body = new URLSearchParams(new FormData(form));
      body.set("do", "estimate");
      const fresh = await load(form.action, body).then(({ page }) => one("#running-estimate", page), () => null);
      if (question !== latestQuestion) return;
      box.replaceChildren(fresh ?? box.dataset.failed);
      box.removeAttribute("aria-busy");
    }, delay);
  }

  // Leaving.

  let unsaved = Boolean(one("[data-unsaved]"));
  on("input", "#editor [name]", () => {
    unsaved = true;
    updatePrice(typingPause);
  });
  on("click", ".actions a", () => { unsaved = false; });
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

  // Steps.

  const main = one("#main");
  // Saving leads here. Any other redirect is a proxy's, and must not cost the draft.
  const applicationPath = /^\/t\/[^/]+\/apps\/[^/]+\/[^/]+$/;
  // While the review shows, this is the form as the user left it.
  let keptForm = null;

  function show(nodes) {
    const price = one("#running-estimate"); // it stays, dimmed, until the next arrives
    main.replaceChildren(...nodes);
    if (price) one("#price")?.replaceChildren(price);
    prepareForm();
  }

  function prepareForm() {
    one("#editor")?.setAttribute("autocomplete", "off"); // with script, the browser need remember nothing
    updatePrice(0);
  }
  prepareForm();

  function showReview(nodes) {
    if (one("#editor")) {
      all("#problems, #overtaken, #refused, #editor .error").forEach((outdated) => outdated.remove());
      all("[aria-invalid]").forEach((control) => control.removeAttribute("aria-invalid"));
      keptForm = [...main.childNodes];
    }
    if (history.state !== "review") {
      history.replaceState("form", "");
      history.pushState("review", "");
    }
    show(nodes);
    scrollTo(0, 0);
    one("#changes").focus({ preventScroll: true });
  }

  function showForm(nodes, button) {
    const search = one("#search-settings")?.value;
    const open = all("#editor details[open]").map((details) => details.id);
    keptForm = null;
    show(nodes);
    if (history.state === "review") history.back();
    for (const id of open) document.getElementById(id)?.setAttribute("open", "");
    const row = one("[data-focus]");
    const alert = one("#overtaken, #problems, #refused");
    // A search could hide the field that an alert is about.
    if (search && !alert && one("#search-settings")) searchSettings(Object.assign(one("#search-settings"), { value: search }));
    const target = row ? one("input, textarea, select", row) ?? row : alert ?? one(`#editor [name=do][value="${button?.value}"]:not(.unseen)`);
    (target ?? main).focus();
  }

  // The page stays as it is, and says why the step was not taken.
  function showFailure(page) {
    const notice = one("#unsent");
    const heading = page && one("#failure h1", page);
    one("h2", notice).textContent = heading?.textContent ?? notice.dataset.title;
    one("p", notice).textContent = (heading && one("#failure p", page)?.textContent) ?? notice.dataset.text;
    notice.hidden = false;
    notice.focus();
  }

  async function send(form, button) {
    if (form.inert) return;
    const body = new URLSearchParams(new FormData(form, button));
    form.inert = true;
    one("#unsent").hidden = true;
    const { response, page } = await load(form.action, body).catch(() => ({}));
    form.inert = false;
    if (response?.redirected && applicationPath.test(new URL(response.url).pathname)) {
      unsaved = false;
      form.inert = true;
      return location.replace(response.url);
    }
    if (!form.isConnected) return; // the user has gone back meanwhile
    if (page && one("#confirm", page)) {
      unsaved = Boolean(one("[data-unsaved]", page));
      showReview([...one("#main", page).childNodes]);
    } else if (page && one("#editor", page) && !response.redirected) {
      unsaved ||= button?.name !== "do";
      showForm([...one("#main", page).childNodes], button);
    } else {
      showFailure(page);
    }
  }
  on("submit", "#editor, #confirm", (form, event) => {
    event.preventDefault();
    send(form, event.submitter);
  });
  // Rows are drawn by the server.
  on("change", "#editor .type", (select) => {
    if (["List", "Map"].includes(select.value) || select.matches("[data-nested]")) send(select.form, null);
  });

  history.replaceState(null, "");
  addEventListener("popstate", ({ state }) => {
    if (state === "form" && keptForm) {
      show(keptForm);
      keptForm = null;
      main.focus();
    } else if (state === "review" && one("#editor")) {
      send(one("#editor"), one("#review"));
    }
  });

  // Text that has one line behaves like a one-line control. Shift+Enter starts a second.
  on("keydown", "#editor textarea.text", (area, event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || area.value.includes("\n")) return;
    event.preventDefault();
    area.form.requestSubmit(one("#review"));
  });
  on("click", "#problems a", (link, event) => {
    event.preventDefault();
    const target = document.getElementById(link.hash.slice(1));
    for (let details = target.closest("details"); details; details = details.parentElement.closest("details")) details.open = true;
    (target.matches("details, div") ? one("summary, input, select, textarea, button", target) : target).focus();
  });
}
