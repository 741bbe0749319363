// Ticking rows in the transactions list. Shift extends the selection from the last row ticked.
{
  let last = null;
  document.addEventListener("click", (event) => {
    const boxes = [...document.querySelectorAll("input[name=row]")];
    const box = event.target;
    if (box.matches("[data-tick-all]")) {
      for (const each of boxes) each.checked = box.checked;
    } else if (boxes.includes(box)) {
      const ends = [boxes.indexOf(box), boxes.indexOf(event.shiftKey ? (last ?? box) : box)];
      for (const each of boxes.slice(Math.min(...ends), Math.max(...ends) + 1)) each.checked = box.checked;
      last = box;
    } else {
      return;
    }
    const ticked = boxes.filter((each) => each.checked).length;
    document.querySelector("[data-bulk-label]").textContent = ticked ? `Edit the ${ticked} ticked…` : "Edit all that match…";
  });
}
