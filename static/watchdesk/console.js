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

function pickUp() {
  selectOpenItem();
  restoreDrafts();
}

// On a slow network, people start before the page has loaded.
for (const start of ["keydown", "pointerdown"]) {
  document.addEventListener(start, () => document.readyState === "complete" || pickUp(), true);
}

// A shortcut only presses a control that is on the page.
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (target.matches("input:not([type=checkbox]), textarea, select")) {
    if (key === "Escape") target.blur();
    if (key === "Enter" && (event.ctrlKey || event.metaKey)) target.form?.querySelector("[value=comment]")?.click();
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey || localStorage.keysOff) return;
  if ($(":popover-open") && key !== "?") return;
  if (key === "j" || key === "k") return move(key === "j" ? 1 : -1);
  const control = key === "x" ? selected()?.parentElement.querySelector("input") : $(`[data-key="${CSS.escape(key)}"]`);
  // A held key must not answer case after case.
  if (!control || event.repeat) return;
  // In a narrow window the list covers the pane, and a key must not answer what cannot be seen.
  if (control.closest("#pane")?.offsetWidth === 0) return;
  event.preventDefault();
  control.matches("input:not([type=checkbox]), textarea") ? control.focus() : control.click();
});

document.addEventListener("change", ({ target }) => {
  if (target.id === "keys-off") localStorage.keysOff = target.checked ? "yes" : "";
});

// Empty filters stay out of the URL.
document.addEventListener("formdata", ({ target, formData }) => {
  if (target.id !== "filtering") return;
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
}, true);

document.addEventListener("click", (event) => {
  // The second click of a double-click would land on the next case's button.
  if (event.detail > 1 && event.target.closest(".answer button")) event.preventDefault();
  const row = event.target.closest(".row[data-id]");
  // Opening a row would abort an answer on its way, and nobody would know if it had counted.
  if (row && $("form.htmx-request[hx-target='#pane']")) {
    event.preventDefault();
    return event.stopPropagation();
  }
  if (row && !event.ctrlKey && !event.metaKey) select(row);
  if (event.target.matches("[data-back]")) history.back();
  if (event.target.matches(".toast")) event.target.remove();
}, true);

// A note survives looking at another case, and ends with the answer that carries it.
document.addEventListener("input", ({ target }) => {
  if (target.dataset.draft) sessionStorage.setItem(target.dataset.draft, target.value);
});

function restoreDrafts() {
  for (const field of document.querySelectorAll("[data-draft]")) field.value ||= sessionStorage.getItem(field.dataset.draft) ?? "";
}

document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (!detail.elt.matches(".answer") || !selected()) return;
  const all = rows();
  const at = all.indexOf(selected());
  detail.parameters.next = [...all.slice(at + 1), ...all.slice(0, at).reverse()].slice(0, 50).map((row) => row.dataset.id).join(" ");
});

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const { elt, parameters } = detail.requestConfig;
  const keepsNote = ["claim", "release", "take-over", "undo"].includes(parameters.do);
  if (!elt.matches("form") || detail.isError || keepsNote) return;
  for (const field of elt.querySelectorAll("[data-draft]")) sessionStorage.removeItem(field.dataset.draft);
});

// Removing the focused heading would make the browser lay out the old case and the new together.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.shouldSwap && detail.target.id === "pane") $("#pane .title:focus")?.blur();
});

document.addEventListener("htmx:afterSwap", ({ detail }) => {
  if (detail.target.id !== "pane" && detail.target.id !== "list") return;
  selectOpenItem();
  if (detail.target.id === "list") {
    detail.target.scrollTop = 0;
  } else if (detail.requestConfig.elt.matches(".row, form, a")) {
    $(".split").classList.replace("leads-list", "leads-pane");
    restoreDrafts();
    $("#pane").scrollTop = 0;
    $("#pane .title")?.focus();
  }
});

// Until new rows have settled, a click on one would load a whole page.
document.addEventListener("htmx:afterSettle", ({ target }) => {
  if (target.id === "list" && !$("#pane article")) move(1);
});

// A second click must not send a form again.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.method !== "post") return;
  if (form.dataset.sent) return event.preventDefault();
  form.dataset.sent = "yes";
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
  complain(worded ? xhr.responseText : $("#toasts").dataset.failed.replace("{status}", xhr.status));
});

for (const failure of ["htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(failure, () => {
    complain($("#toasts").dataset.offline).id = "offline";
  });
}

document.addEventListener("htmx:afterOnLoad", () => $("#offline")?.remove());

window.addEventListener("pageshow", () => {
  document.querySelectorAll("form[data-sent]").forEach((form) => delete form.dataset.sent);
  if ($("#keys-off")) $("#keys-off").checked = Boolean(localStorage.keysOff);
  pickUp();
});
