// Finding a category by typing. There is one picker, which moves to the group in focus.

class CategoryPicker {
  constructor(element, { onPick, onLeave }) {
    this.element = element;
    this.input = element.querySelector("input");
    this.list = element.querySelector("[role=listbox]");
    this.options = [...this.list.children];
    this.matches = [];

    this.input.addEventListener("input", () => this.search());
    this.input.addEventListener("click", () => this.search());
    this.input.addEventListener("blur", () => this.show(false));
    this.input.addEventListener("keydown", (event) => {
      if (event.key === "ArrowDown") this.list.hidden ? this.search() : this.highlight(this.place + 1);
      else if (event.key === "ArrowUp") this.highlight(this.place - 1);
      else if (event.key === "Enter") !this.list.hidden && onPick(this.matches[this.place].dataset.code);
      else if (event.key === "Escape") onLeave();
      else return;
      event.preventDefault();
    });
    this.list.addEventListener("mousedown", (event) => event.preventDefault()); // The input keeps the focus.
    this.list.addEventListener("click", (event) => {
      const option = event.target.closest("[role=option]");
      if (option) onPick(option.dataset.code);
    });
  }

  moveTo(place, direction) {
    this.direction = direction;
    if (place.contains(this.element)) return;
    this.input.value = "";
    this.input.classList.remove("is-invalid");
    place.append(this.element);
  }

  start(text) {
    this.input.value = text;
    this.input.focus();
    this.search();
  }

  // Names that start with the text come first, then names with such a word, then any that mention it.
  search() {
    const typed = this.input.value.trim().toLowerCase();
    const rank = (option) => {
      const name = option.dataset.name.toLowerCase();
      const fits = [this.direction, "either"].includes(option.dataset.direction);
      const ways = [name.startsWith(typed), name.includes(` ${typed}`), name.includes(typed), option.textContent.toLowerCase().includes(typed)];
      return fits ? ways.indexOf(true) : -1;
    };
    this.matches = this.options.filter((option) => rank(option) >= 0).sort((one, other) => rank(one) - rank(other));
    this.list.replaceChildren(...this.matches);
    this.input.classList.toggle("is-invalid", !this.matches.length);
    this.show(this.matches.length > 0);
    this.highlight(0);
  }

  show(shown) {
    this.list.hidden = !shown;
    this.input.ariaExpanded = shown;
    if (!shown) this.input.removeAttribute("aria-activedescendant");
  }

  highlight(place) {
    if (this.list.hidden) return;
    this.place = (place + this.matches.length) % this.matches.length;
    const chosen = this.matches[this.place];
    for (const option of this.matches) option.ariaSelected = option === chosen;
    this.input.setAttribute("aria-activedescendant", chosen.id);
    chosen.scrollIntoView({ block: "nearest" });
  }
}
