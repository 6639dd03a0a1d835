(() => {
  const PAGE = 50;
  const byId = (id) => document.getElementById(id);
  const cases = [...byId("cases").children].map((item) => ({
    item,
    tags: item.dataset.tags.split(" "),
    text: item.querySelector(".text").textContent.toLowerCase(),
    marked: [...item.querySelectorAll("mark")].map((mark) => mark.textContent.toLowerCase()).join("\n"),
  }));
  let limit = PAGE;

  function show() {
    const query = byId("search").value.trim().toLowerCase();
    const where = byId("marked-only").checked ? "marked" : "text";
    const tags = [byId("outcome").value, byId("class").value].filter(Boolean);
    const found = cases.filter((each) => each[where].includes(query) && tags.every((tag) => each.tags.includes(tag)));
    const shown = new Set(found.slice(0, limit));
    for (const each of cases) each.item.hidden = !shown.has(each);
    byId("count").textContent = `Showing ${shown.size} of ${found.length} matching texts.`;
    byId("more").hidden = found.length <= limit;
    return found;
  }

  byId("filters").hidden = false;
  byId("filters").addEventListener("input", () => {
    limit = PAGE;
    show();
  });
  byId("more").addEventListener("click", () => {
    limit += PAGE;
    show()[limit - PAGE].item.focus();
  });
  show();
})();
