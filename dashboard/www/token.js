// The token stays with this origin's open tabs. A cookie would also go to the host's other ports.
const tabs = new BroadcastChannel("token");

export const token = () => sessionStorage.getItem("token") ?? "";

/** @param {string} value */
export function keepToken(value) {
  sessionStorage.setItem("token", value);
  tabs.postMessage(value);
}

tabs.onmessage = ({ data }) => (data ? sessionStorage.setItem("token", data) : token() && tabs.postMessage(token()));

const given = new URLSearchParams(location.search).get("token");
if (given) keepToken(given);
else if (!token()) tabs.postMessage("");
if (location.search) history.replaceState(null, "", location.pathname + location.hash);
