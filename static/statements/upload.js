const zone = document.querySelector(".drop-zone");
zone.addEventListener("dragenter", () => zone.classList.add("is-over"));
for (const name of ["dragleave", "drop"]) zone.addEventListener(name, () => zone.classList.remove("is-over"));
zone.addEventListener("change", ({ target }) => {
  zone.querySelector("[data-chosen]").textContent = [...target.files].map((file) => file.name).join(", ");
});
