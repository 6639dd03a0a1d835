// What the pages on which a person gives answers share. Its markup is in parts.html.
/**
 * Return a person's work, which the browser keeps under `key`. `fresh()` makes a `state` in which nothing is done.
 * `show(earlier)` is called when another tab, or starting again, has replaced the state.
 */
function Work(key, fresh, show) {
  function recall() {
    try {
      return JSON.parse(localStorage.getItem(key)) ?? fresh();
    } catch {
      return fresh();
    }
  }

  const self = { state: recall(), kept: true };

  self.keep = () => {
    try {
      localStorage.setItem(key, JSON.stringify(self.state));
      self.kept = true;
    } catch {
      self.kept = false;
    }
    Page.byId("forgetful").hidden = self.kept;
  };

  /** Offer a text as a file, and return its name: the `words`, with hyphens for all that a system might refuse. */
  self.download = (words, ending, text) => {
    const name = words.join(" ").replace(/[^\p{L}\p{M}\p{N}]+/gu, "-") + ending;
    Page.element("a", { href: URL.createObjectURL(new Blob([text], { type: "application/octet-stream" })), download: name }).click();
    return name;
  };

  function follow() {
    const earlier = self.state;
    self.state = recall();
    show(earlier);
  }

  addEventListener("storage", (event) => event.key === key && follow());
  addEventListener("pageshow", (event) => event.persisted && self.kept && follow());  // Back led to a page that heard nothing meanwhile
  Page.byId("again").addEventListener("click", () => {
    if (!confirm("Clear your name and all your answers? Files that you have saved stay as they are.")) return;
    self.state = fresh();
    self.keep();
    show(self.state);
  });
  return self;
}
