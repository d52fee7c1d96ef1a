// Showing the view that the address names, and the keyboard.

import { copy, explainCommand } from "./detail.js";
import { byId } from "./dom.js";
import { showList } from "./list.js";
import { files, mutants } from "./model.js";
import { showFolder, showHeadline } from "./overview.js";
import { currentRoute, toMutant } from "./routes.js";
import { showSource } from "./source.js";
import { redrawTreemap } from "./treemap.js";

/** The list or the source, if one is shown. */
let view;

function show() {
  const route = currentRoute();
  const mutant =
    route.view === "mutant" && /^m./.test(route.path) && mutants.find((own) => own.id.startsWith(route.path));
  const file = mutant
    ? mutant.place.file
    : route.view === "file" && files.find((own) => own.path === route.path);
  const isList = route.view === "mutants";
  byId("overview").hidden = isList || Boolean(file);
  byId("work").hidden = !byId("overview").hidden;
  byId("to-overview").ariaCurrent = byId("work").hidden ? "page" : null;
  byId("to-list").ariaCurrent = isList ? "page" : null;
  if (route.view !== "folder") scrollTo(0, 0);
  if (isList) view = showList(route.filters);
  else if (file) view = showSource(file, mutant);
  else {
    view = undefined;
    showFolder(route.view === "folder" ? route.path : "");
  }
}

function go(address) {
  history.pushState(null, "", address);
  show();
}

function switchTheme() {
  const root = document.documentElement;
  const isDark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
}

const KEYS = {
  j: () => view?.step(1),
  k: () => view?.step(-1),
  J: () => view?.step(1, true),
  K: () => view?.step(-1, true),
  s: () => view?.selected() && go(toMutant(view.selected())),
  c: () => view?.selected() && copy(explainCommand(view.selected())),
  o: () => go("#/"),
  m: () => go("#/mutants"),
  t: switchTheme,
  "?": () => byId("help").showModal(),
  "/": () => {
    if (currentRoute().view !== "mutants") go("#/mutants");
    byId("search").focus();
  },
  Escape: () => document.querySelector("#detail .close")?.click(),
};

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || byId("help").open) return;
  const isTyping = event.target.matches("input[type=search], select");
  const action = isTyping
    ? event.target.id === "search" && ["Escape", "Enter"].includes(event.key) && (() => event.target.blur())
    : KEYS[event.key];
  if (!action) return;
  event.preventDefault();
  action();
});
addEventListener("hashchange", show);
addEventListener("resize", () => view || redrawTreemap());
byId("theme").addEventListener("click", switchTheme);
byId("keys").addEventListener("click", KEYS["?"]);
showHeadline();
show();
