(() => {
  const form = Page.byId("study");
  const judge = Page.byId("judge");
  const study = form.dataset.study;
  const total = form.querySelectorAll("fieldset").length;
  const sheet = () => ({ study, judge: judge.value.trim(), answers: Object.fromEntries(new FormData(form)) });

  function update() {
    const current = sheet();
    Page.byId("progress").textContent = `${Object.keys(current.answers).length} of ${total} answered`;
    Page.remember(study, current);
  }

  const earlier = Page.recall(study);
  if (earlier) {
    judge.value = earlier.judge;
    for (const radio of form.querySelectorAll("[type=radio]")) radio.checked = earlier.answers[radio.name] === radio.value;
  }
  update();

  form.addEventListener("input", update);
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches("input")) event.preventDefault();
    if (event.ctrlKey || event.altKey || event.metaKey) return;
    const radio = event.target.closest("fieldset")?.querySelectorAll("input")[Number(event.key) - 1];
    radio?.focus();
    radio?.click();
  });
  form.addEventListener("reset", (event) => {
    if (confirm("Clear your name and all your answers?")) setTimeout(update);
    else event.preventDefault();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    Page.download(`answers-${judge.value.trim().replace(/[^\p{L}\p{N}]+/gu, "-")}.json`, JSON.stringify(sheet(), null, 1));
  });
})();
