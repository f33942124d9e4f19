// Tells an inbox that was left open of what has arrived or been answered since.
import { answerTo, UNASKED } from "../ui/fetching.js";
import { reloadIfShutOut } from "../ui/signed_out.js";

const offer = document.getElementById("inbox-changed");

// Cards are not moved under someone who may be about to approve one, so only an empty page is drawn again.
document.addEventListener("recounting", async () => {
  const answer = await answerTo(offer.dataset.url, { headers: UNASKED });
  if (reloadIfShutOut(answer) || !answer.ok || answer.text === offer.dataset.digest) return;
  if (document.querySelector("main .empty")) location.reload();
  else offer.hidden = false;
});
