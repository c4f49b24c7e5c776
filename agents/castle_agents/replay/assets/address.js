// The step is kept in the address, so that a link can point at it, and so that Back returns to the step before a jump.
// A run of single steps, or a drag, makes one entry in the history, so that Back still leaves the page soon.
const ADDRESS_DELAY_MS = 150; // some browsers refuse many address changes in a row
const hasAddress = location.protocol !== "about:"; // a notebook's frame has none
let pendingAddress = null;
let isInRun = false;

function writeAddress() {
  if (!pendingAddress) return;
  clearTimeout(pendingAddress.timer);
  history.replaceState(null, "", `#${pendingAddress.step}`);
  pendingAddress = null;
}

function rememberStep(step, continuesRun) {
  if (!hasAddress) return;
  if (continuesRun && isInRun) {
    clearTimeout(pendingAddress?.timer);
    pendingAddress = { step, timer: setTimeout(writeAddress, ADDRESS_DELAY_MS) };
  } else {
    writeAddress();
    history.pushState(null, "", `#${step}`);
  }
  isInRun = continuesRun;
}

function addressedStep() {
  clearTimeout(pendingAddress?.timer);
  [pendingAddress, isInRun] = [null, false];
  const wanted = Number.parseInt(location.hash.slice(1), 10);
  return Number.isNaN(wanted) ? game.firstStep : wanted;
}
