// Addresses. Every view and every mutant has one, so that it can be passed on.

import { h } from "./dom.js";
import { VERDICTS } from "./model.js";

const encoded = (path) => path.split("/").map(encodeURIComponent).join("/");

export const toFolder = (path) => `#/folder/${encoded(path)}`;
export const toFile = (path) => `#/file/${encoded(path)}`;
export const toMutant = (mutant) => `#${mutant.id}`;
export const toEntry = (entry) => (entry.isFolder ? toFolder : toFile)(entry.path);

export function toList(filters) {
  const query = new URLSearchParams(Object.entries(filters).filter(([, value]) => value)).toString();
  return `#/mutants${query && "?"}${query}`;
}

export function currentRoute() {
  const [, view, rest] = location.hash.match(/^#\/(\w+)[/?]?(.*)/) ?? [0, "mutant", location.hash.slice(1)];
  if (view === "mutants") return { view, filters: Object.fromEntries(new URLSearchParams(rest)) };
  return { view, path: new URLSearchParams(`path=${rest}`).get("path") };
}

/** Changes the address without a new step for the back button. Browsers refuse to do that too often. */
export function noteAddress(address) {
  clearTimeout(noteAddress.pending);
  const from = location.hash;
  noteAddress.pending = setTimeout(
    () => location.hash === from && history.replaceState(null, "", address),
    30,
  );
}

export function breadcrumbs(path) {
  const parts = path.match(/[^/]+\/?/g) ?? [];
  const link = (part, at) =>
    at === parts.length - 1
      ? h("strong", {}, part)
      : h("a", { href: toFolder(parts.slice(0, at + 1).join("")) }, part);
  return h(
    "nav.crumbs",
    { "aria-label": "Folders" },
    h("a", { href: "#/" }, "All files"),
    " / ",
    parts.map(link),
  );
}

export const pill = (verdict) => h(`span.pill.${verdict}`, {}, `${VERDICTS[verdict].sign} ${verdict}`);
