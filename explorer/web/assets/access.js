// Once the visitor's link is withdrawn, a reload takes the data off the screen, and the server says what happened.
const INTERVAL_MS = 3000;

setInterval(async () => {
  const response = document.hidden ? null : await fetch("/api/access").catch(() => null);
  if (response?.status === 401) location.reload();
}, INTERVAL_MS);

export default function () {}
