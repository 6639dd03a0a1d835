(() => {
  const form = document.getElementById("study");
  const judge = document.getElementById("judge");
  const study = form.dataset.study;
  const total = form.querySelectorAll("fieldset").length;
  const sheet = () => ({ study, judge: judge.value.trim(), answers: Object.fromEntries(new FormData(form)) });

  function update() {
    const current = sheet();
    document.getElementById("progress").textContent = `${Object.keys(current.answers).length} of ${total} answered`;
    try {
      localStorage.setItem(study, JSON.stringify(current));
    } catch {
      // Without storage the page still works; it only forgets on a reload.
    }
  }

  try {
    const earlier = JSON.parse(localStorage.getItem(study));
    judge.value = earlier.judge;
    for (const radio of form.querySelectorAll("[type=radio]")) radio.checked = earlier.answers[radio.name] === radio.value;
  } catch {
    // There is nothing to restore.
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
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([JSON.stringify(sheet(), null, 1)], { type: "application/json" }));
    link.download = `answers-${judge.value.trim().replace(/[^\p{L}\p{N}]+/gu, "-")}.json`;
    link.click();
  });
})();
