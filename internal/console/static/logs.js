// Follows an application's log. Each line is put in as text, in the order of time.
"use strict";

const log = one("#log");
const mostLines = 5000;

on("change", "#log-choice", (form) => form.requestSubmit());

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function insert({ time, source, text }, className = "") {
  const line = Object.assign(element("li", ""), { className });
  line.dataset.time = time;
  line.append(element("time", time.slice(11, 19)), " ", element("b", source), " ", element("span", text));
  let before = log.lastElementChild;
  while (before && before.dataset.time > time) before = before.previousElementSibling;
  log.insertBefore(line, before ? before.nextSibling : log.firstChild);
  if (log.childElementCount > mostLines) log.firstElementChild.remove();
}

// The view stays at the end, until the reader scrolls up.
let atEnd = true;
let scrolling = false;
log.addEventListener("scroll", () => { atEnd = scrolling || log.scrollHeight - log.scrollTop - log.clientHeight < 40; });
function keepAtEnd() {
  if (!atEnd || scrolling) return;
  scrolling = true;
  requestAnimationFrame(() => {
    log.scrollTop = log.scrollHeight;
    scrolling = false;
  });
}
keepAtEnd();

// Each connection starts with the latest lines again. shown has the time of the last that the page has, by container.
let shown;
let overlapped;
// A problem stays in view until a connection that has none brings lines.
let troubled;
function opened() {
  troubled = false;
  shown = new Map(all("li", log).map((line) => [one("b", line).textContent, line.dataset.time]));
  overlapped = new Set();
  one("#following").textContent = "Following.";
}

function received(line) {
  if (!troubled) one("#log-problem").hidden = true;
  const isNew = !shown.has(line.source) || line.time > shown.get(line.source);
  if (isNew && shown.has(line.source) && !overlapped.has(line.source)) {
    insert({ ...line, text: "Lines may be missing here." }, "gap");
  }
  overlapped.add(line.source);
  if (isNew) insert(line);
  keepAtEnd();
}

let stream;
let retry;
// A hidden tab gives its stream back: a tenant has only so many, and a browser only so many connections.
function follow() {
  stream?.close();
  clearTimeout(retry);
  if (document.hidden) return;
  stream = new EventSource(log.dataset.stream);
  stream.addEventListener("open", opened);
  stream.addEventListener("line", ({ data }) => received(JSON.parse(data)));
  stream.addEventListener("problem", ({ data }) => {
    troubled = true;
    Object.assign(one("#log-problem"), { hidden: false, textContent: JSON.parse(data) });
  });
  stream.addEventListener("error", () => {
    one("#following").textContent = "Trying again.";
    if (stream.readyState === EventSource.CLOSED) retry = setTimeout(follow, 5000);
  });
}
if (log.dataset.stream) {
  follow();
  document.addEventListener("visibilitychange", follow);
}
