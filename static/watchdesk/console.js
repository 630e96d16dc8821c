// The keyboard, the selected row, drafts and error messages. Pages work without it.
"use strict";

const $ = (selector) => document.querySelector(selector);
const rows = () => [...document.querySelectorAll(".row[data-id]")];
const selected = () => $(".row[aria-current]");

function select(row) {
  selected()?.removeAttribute("aria-current");
  row?.setAttribute("aria-current", "true");
  row?.scrollIntoView({ block: "nearest" });
}

function selectOpenItem() {
  const id = $("#pane article")?.dataset.id;
  const row = rows().find((each) => each.dataset.id === id);
  if (row !== selected()) select(row);
}

function move(by) {
  const all = rows();
  all[selected() ? all.indexOf(selected()) + by : 0]?.click();
}

// A shortcut only presses a control that is on the page.
document.addEventListener("keydown", (event) => {
  if (event.target.matches("input, textarea, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "j" || event.key === "k") return move(event.key === "j" ? 1 : -1);
  const control = $(`[data-key="${CSS.escape(event.key)}"]`);
  // A held key must not answer case after case.
  if (!control || event.repeat) return;
  event.preventDefault();
  control.matches("input, textarea") ? control.focus() : control.click();
});

document.addEventListener("click", (event) => {
  // The second click of a double-click would land on the next case's button.
  if (event.detail > 1 && event.target.closest(".answer button")) event.preventDefault();
  const row = event.target.closest(".row[data-id]");
  if (row && !event.ctrlKey && !event.metaKey) select(row);
  if (event.target.matches("[data-back]")) history.back();
  if (event.target.matches(".toast")) event.target.remove();
}, true);

// A note survives looking at another case, and ends with the answer that carries it.
document.addEventListener("input", ({ target }) => {
  if (target.dataset.draft) sessionStorage.setItem(target.dataset.draft, target.value);
});

function restoreDraft() {
  const note = $("[data-draft]");
  if (note && !note.value) note.value = sessionStorage.getItem(note.dataset.draft) ?? "";
}

document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (!detail.elt.matches(".answer") || !selected()) return;
  const all = rows();
  const at = all.indexOf(selected());
  detail.parameters.next = (all[at + 1] ?? all[at - 1])?.dataset.id ?? "";
});

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const { elt, parameters } = detail.requestConfig;
  const keepsNote = ["claim", "release", "take-over"].includes(parameters.do);
  if (elt.matches(".answer") && !detail.isError && !keepsNote) sessionStorage.removeItem(elt.note.dataset.draft);
});

document.addEventListener("htmx:afterSwap", ({ detail }) => {
  if (detail.target.id !== "pane" && detail.target.id !== "list") return;
  selectOpenItem();
  if (detail.target.id === "list") {
    detail.target.scrollTop = 0;
    if (!$("#pane article")) move(1);
  } else if (detail.requestConfig.elt.matches(".row, .answer")) {
    $(".split").classList.replace("leads-list", "leads-pane");
    restoreDraft();
    $("#pane").scrollTop = 0;
    $("#pane .title")?.focus();
  }
});

// A second click must not send a form again.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.method !== "post") return;
  if (form.dataset.sent) return event.preventDefault();
  form.dataset.sent = "yes";
  if (form.note) sessionStorage.removeItem(form.note.dataset.draft);
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.successful && detail.elt.matches("[data-clears]")) detail.elt.reset();
});

function complain(text) {
  const toast = Object.assign(document.createElement("p"), { className: "toast error", textContent: text });
  $("#toasts").replaceChildren(toast);
  return toast;
}

document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
  const worded = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  complain(worded ? xhr.responseText : `That did not work (error ${xhr.status}). Reload the page and try again.`);
});

document.addEventListener("htmx:sendError", () => {
  complain("Watchdesk cannot be reached. What you see may be out of date.").id = "offline";
});

document.addEventListener("htmx:afterOnLoad", () => $("#offline")?.remove());

window.addEventListener("pageshow", () => {
  document.querySelectorAll("form[data-sent]").forEach((form) => delete form.dataset.sent);
  selectOpenItem();
  restoreDraft();
});
