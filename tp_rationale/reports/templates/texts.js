{% include "search.js" %}

// The list of texts.html. The address holds the filters, and both the controls and the list follow it.
(() => {
  const { byId, counted, element } = Page;
  const PAGE = 20, MENUS = ["show", "true", "answer"];
  const form = byId("filters"), list = byId("cases");
  const lists = new Map(Object.entries(byId("lists") ? Page.data("lists") : {}));
  const cases = [...list.children].map((item, place) => {
    const marks = new Map(Object.entries(JSON.parse(item.dataset.marks ?? "{}")));
    return { item, place, marks, facets: { ...JSON.parse(item.dataset.facets), marks: [...marks.keys()] }, read: {} };
  });
  const searched = (item) => [...item.querySelectorAll(".text, .other")];
  let found = [], view = {}, typed;

  /** Offer only what some text has. */
  for (const menu of [...MENUS, "marks"]) {
    const select = byId(menu), values = new Set(cases.flatMap((each) => each.facets[menu] ?? []));
    if (select.length > 1) [...select.options].filter((each) => each.value && !values.has(each.value)).forEach((each) => each.remove());
    else select.append(...[...values].sort(new Intl.Collator("en", { numeric: true }).compare).map((value) => element("option", { value }, value)));
    select.parentNode.hidden = select.length === 1;
  }

  /** Return a copy of a text's item, with the marks of the chosen target alone if there is one. */
  function copied({ item, marks }) {
    const copy = item.cloneNode(true), text = copy.querySelector(".text");
    if (view.target) {
      const plain = Search.nodesOf(text).map((node) => node.data).join("");
      text.replaceChildren(...Page.marked(plain, marks.get(view.target) ?? []));
    }
    return copy;
  }

  function matches(each) {
    if (view.places && !view.places.has(each.place)) return false;
    if (!view.menus.every(([menu, value]) => each.facets[menu]?.includes(value))) return false;
    return view.terms.every((term) => {
      const scope = view.marked ? `marks ${view.target}` : "all";
      each.read[scope] ??= searched(view.marked && view.target ? copied(each) : each.item)
        .map((part) => Search.read(Search.nodesOf(part), view.marked)).join("\0");
      return each.read[scope].search(term) >= 0;
    });
  }

  /** Add texts to the list, and return the first of them. */
  function extend(count) {
    const added = found.slice(list.children.length, list.children.length + count).map(copied);
    for (const item of added) {
      if (view.terms.length) for (const part of searched(item)) Search.highlight(part, view.terms, view.marked);
      else if (view.listed?.phrase) Search.highlight(item.querySelector(".text"), [Search.whole(view.listed.phrase)], true);
      if (item.querySelector("details .found")) item.querySelector("details").open = true;
      list.append(item);
    }
    const hidden = found.length - list.children.length;
    byId("further").hidden = !hidden;
    byId("more").textContent = `Show ${Math.min(hidden, PAGE)} more`;
    byId("all").textContent = `Show all ${found.length.toLocaleString("en")}`;
    byId("all").hidden = hidden <= PAGE;
    return added[0];
  }

  /** Tell whether this page has what an address asks for. A bookmark may come from an earlier report of the same name. */
  const offers = ([name, value]) => (
    name === "list" ? lists.has(value) : !MENUS.includes(name) || [...byId(name).options].some((each) => each.value === value));

  function follow() {
    const asked = new URLSearchParams(location.hash.match(/^#texts\?(.*)/)?.[1]), stale = ![...asked].every(offers);
    const focused = list.contains(document.activeElement);
    for (const control of form.elements) {
      const value = stale ? "" : asked.get(control.name) ?? "";
      if (control.type === "checkbox") control.checked = Boolean(value);
      else if (control.value !== value) control.value = value;
      if (control.selectedIndex < 0) control.value = "";  // a target with no marks anywhere
    }
    const listed = lists.get(form.elements.list.value);
    view = {
      stale,
      listed,
      places: listed && new Set(listed.places),
      menus: MENUS.map((menu) => [menu, byId(menu).value]).filter(([, value]) => value),
      terms: Search.terms(byId("search").value),
      marked: byId("marked").checked,
      target: byId("marks").value,
    };
    found = cases.filter(matches);
    list.replaceChildren();
    extend(history.state?.shown ?? PAGE);
    byId("count").replaceChildren(element("b", {}, counted(found.length, "text")), ...summary());
    byId("clear").hidden = !filters().length;
    if (focused) byId("count").focus({ preventScroll: true });
  }

  /** Say in words which texts are listed. */
  function summary() {
    const { stale, listed, menus, terms, marked, target } = view;
    const parts = [
      stale && "The address has a filter that this page lacks, so none is applied",
      listed?.title,
      ...menus.map(([menu, value]) => (
        menu === "show" ? byId(menu).selectedOptions[0].text : `${byId(menu).parentNode.firstChild.data.trim()}: ${value}`)),
      terms.length && `${marked ? "Marked" : "With"}: ${byId("search").value.trim()}`,
      target && `Marks of: ${target}`,
      listed?.size > listed?.places.length && `This page holds ${listed.places.length.toLocaleString("en")} of the ${counted(listed.size, "text")} counted`,
    ];
    return parts.filter(Boolean).flatMap((part) => [" · ", element("bdi", {}, part)]);
  }

  const filters = () => [...new FormData(form)].filter(([, value]) => value);

  /** Go to an address within the page. A notebook's frame would take a bare `#` for the notebook's own. */
  function go(hash, replace = false) {
    const address = location.href.split("#")[0] + hash;
    if (address !== location.href) history[replace ? "replaceState" : "pushState"]({}, "", address);
    follow();
  }

  /** Keep something with this step of the history, for Back and for a reload. */
  const note = (values) => history.replaceState({ ...history.state, ...values }, "");

  function reveal(hash = location.hash) {
    const target = byId(hash.slice(1).split("?")[0]);
    target?.scrollIntoView();
    (target?.id === "texts" ? byId("count") : target)?.focus({ preventScroll: true });
  }

  /** Tell whether a change to the search goes on with the last one. Typing a word is one step for Back, and so is deleting. */
  function goesOn({ target: { value }, inputType, isComposing }) {
    const last = typed;
    typed = { value, deleting: inputType?.startsWith("delete") };
    if (!last) return false;
    return isComposing || (typed.deleting ? last.deleting : value.startsWith(last.value) && !/\s/.test(value.slice(last.value.length)));
  }

  form.addEventListener("input", (event) => {
    const { id, value } = event.target, marks = byId("marks");
    if (["true", "answer"].includes(id) && !`${value} = `.startsWith(`${marks.value} = `)) marks.value = "";  // they are another target's
    if (id !== "search") typed = undefined;
    go(`#texts?${new URLSearchParams(filters())}`.replace(/\?$/, ""), id === "search" && goesOn(event));
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  byId("search").addEventListener("change", () => { typed = undefined; });
  byId("clear").addEventListener("click", () => {
    go("#texts");
    byId("count").focus({ preventScroll: true });
  });
  for (const [id, count] of [["more", PAGE], ["all", Infinity]]) {
    byId(id).addEventListener("click", () => {
      extend(count).focus();
      note({ shown: list.children.length });
    });
  }
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    note({ link: [...document.links].indexOf(link) });
    if (link.closest(".findings")) {  // a step for Back that keeps the filters
      history.pushState({ shown: list.children.length }, "");
      reveal(link.hash);
    } else {
      go(link.getAttribute("href"));
      reveal();
    }
  });
  addEventListener("beforeprint", () => extend(Infinity));
  addEventListener("afterprint", follow);

  /** Scroll to an address that was typed or pasted. To one that was seen before, the browser scrolls back itself. */
  function arrive() {
    typed = undefined;
    follow();
    if (!history.state) reveal();
    document.links[history.state?.link]?.focus({ preventScroll: true });
    note({ link: undefined });
  }

  addEventListener("popstate", arrive);
  form.hidden = false;
  list.classList.add("ready");
  arrive();
})();
