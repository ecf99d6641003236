// Runs in each page before its own scripts. The browser paints nothing, so what waits for a frame, or for being in
// view, is driven from here. tab.c calls tiptoeLook each time that the page's time has run out.
(() => {
  const MOST_ROUNDS = 12, REST_MS = 150, FRAME_MS = 16, QUICK_FRAMES = 60, SLOW_FRAME_MS = 250;
  const later = setTimeout.bind(window), listen = EventTarget.prototype.addEventListener;
  const address = location.href.split("#")[0];
  const shadows = new WeakMap(), watched = new Set(), scrollers = new Set();
  let rounds = 0, frames = 0, rests = 0, lastSize = -1, hasShadows = false, worksElsewhere = false;

  /** Has `after` see each call of a method. @type {(owner: any, name: string, after: Function) => void} */
  const spy = (owner, name, after) => {
    const original = owner?.[name];
    if (!original) return;
    owner[name] = function (/** @type {any[]} */ ...given) {
      const result = original.apply(this, given);
      after(this ?? window, given, result);
      return result;
    };
  };

  // Nothing here may wait for a person, or speak to a server for its own sake.
  Object.assign(window, { alert() {}, confirm: () => false, prompt: () => null, print() {}, open: () => null });
  navigator.sendBeacon = () => true;
  HTMLFormElement.prototype.submit = () => {};
  Reflect.deleteProperty(Navigator.prototype, "serviceWorker");
  for (const name of ["beforeunload", "pagehide", "unload", "visibilitychange"]) {
    listen.call(window, name, (event) => event.stopImmediatePropagation(), true);
  }
  listen.call(window, "submit", (event) => event.preventDefault(), true);
  const realFetch = fetch;
  window.fetch = (resource, options) =>
    options?.keepalive || (options?.mode == "no-cors" && options.method?.toUpperCase() == "POST")
      ? Promise.resolve(new Response(null, { status: 204 })) : realFetch(resource, options);
  try {
    sessionStorage.clear();
  } catch {
    // A sandboxed page has none.
  }

  // An endless animation slows down, or it would cost more than all the rest.
  window.requestAnimationFrame = (callback) =>
    later(() => callback(performance.now()), ++frames < QUICK_FRAMES ? FRAME_MS : SLOW_FRAME_MS);
  window.cancelAnimationFrame = clearTimeout;
  window.requestIdleCallback = (callback) => later(() => callback({ didTimeout: false, timeRemaining: () => 50 }), 1);
  window.cancelIdleCallback = clearTimeout;

  class Observer {
    root = null;
    rootMargin = "0px";
    thresholds = [0];
    targets = new Set();
    constructor(/** @type {Function} */ callback) { this.callback = callback; }
    observe(/** @type {Element} */ target) {
      this.targets.add(target);
      later(() => this.tell([target], true), FRAME_MS);
    }
    unobserve(/** @type {Element} */ target) { this.targets.delete(target); }
    disconnect() { this.targets.clear(); }
    takeRecords() { return []; }
    tell(/** @type {Element[]} */ targets, /** @type {boolean} */ inView) {
      const entries = targets.filter((target) => this.targets.has(target)).map((target) => {
        const box = target.getBoundingClientRect(), sizes = [{ inlineSize: box.width, blockSize: box.height }];
        const isIntersecting = inView && target.getClientRects().length > 0;
        return { target, isIntersecting, intersectionRatio: +isIntersecting, time: performance.now(), rootBounds: box,
          boundingClientRect: box, intersectionRect: box, contentRect: box, borderBoxSize: sizes, contentBoxSize: sizes };
      });
      if (entries.length) this.callback(entries, this);
    }
  }
  Object.assign(window, {
    ResizeObserver: class extends Observer {},
    IntersectionObserver: class extends Observer {
      observe(/** @type {Element} */ target) {
        watched.add(this);
        super.observe(target);
      }
    },
  });

  spy(EventTarget.prototype, "addEventListener", (/** @type {any} */ target, /** @type {any[]} */ [type]) => {
    if (type == "scroll") scrollers.add(target);
  });
  spy(Element.prototype, "attachShadow", (/** @type {Element} */ host, /** @type {any} */ _, /** @type {ShadowRoot} */ root) => {
    shadows.set(host, root);
    hasShadows = true;
  });
  // These answer from other threads, which the page's clock does not wait for.
  for (const [owner, names] of /** @type {[any, string][]} */ ([
    [Worker.prototype, "postMessage addEventListener"], [IDBFactory.prototype, "open"], [Blob.prototype, "text arrayBuffer"],
    [WebAssembly, "instantiate instantiateStreaming compile"], [window.SubtleCrypto?.prototype, "digest decrypt importKey"],
  ])) {
    for (const name of names.split(" ")) spy(owner, name, () => { worksElsewhere = true; });
  }

  /** As a reader does who goes on to the end of the page. */
  const scrollOn = () => {
    for (const observer of watched) {
      later(() => observer.tell([...observer.targets], false));
      later(() => observer.tell([...observer.targets], true), FRAME_MS);
    }
    for (const target of scrollers) {
      const box = target instanceof Element ? target : document.scrollingElement;
      later(() => {
        box?.scrollTo({ top: box.scrollHeight, behavior: "instant" });
        (target instanceof Element ? target : document).dispatchEvent(new Event("scroll", { bubbles: !(target instanceof Element) }));
      });
    }
  };

  const shadowOf = (/** @type {any} */ node) => shadows.get(node) ?? node.shadowRoot;

  /** A copy in a document that runs nothing, with each shadow tree in its host's place. @returns {Node[]} */
  const flatten = (/** @type {Node} */ node, /** @type {Document} */ inert) => {
    const inShadowSlot = node instanceof HTMLSlotElement && node.getRootNode() != document;
    const assigned = inShadowSlot ? node.assignedNodes() : [];
    const children = [...(assigned.length ? assigned : (shadowOf(node) ?? node).childNodes)].flatMap((child) => flatten(child, inert));
    if (inShadowSlot) return children;
    const copy = inert.importNode(node, false);
    for (const child of children) copy.appendChild(child);
    return [copy];
  };

  const serialize = () => {
    for (const unseen of document.querySelectorAll("noscript")) unseen.remove();
    const base = document.baseURI.split("#")[0];
    if (base != address) document.head?.prepend(Object.assign(document.createElement("base"), { href: base }));
    const root = document.documentElement;
    hasShadows ||= [...root.querySelectorAll("*")].some(shadowOf);
    const whole = hasShadows ? /** @type {Element} */ (flatten(root, document.implementation.createHTMLDocument())[0]) : root;
    return "<!DOCTYPE html>\n" + whole.outerHTML.replace(/[\ud800-\udfff]/gu, "\ufffd");
  };

  /** Gives the document, which is empty if it is too large; or how many milliseconds to rest before going on. */
  const look = (/** @type {number} */ mostBytes, /** @type {boolean} */ isLast) => {
    if (window.onscroll || document.onscroll) scrollers.add(window);
    const size = document.documentElement.textContent?.length ?? 0, hasGrown = size > lastSize;
    const mustRest = worksElsewhere && (hasGrown || ++rests < 3);
    lastSize = size;
    if (!isLast && ++rounds < MOST_ROUNDS && (mustRest || (hasGrown && (watched.size || scrollers.size)))) {
      scrollOn();
      return mustRest ? REST_MS : 0;
    }
    const text = serialize();
    return text.length > mostBytes ? "" : text;
  };
  Object.defineProperty(window, "tiptoeLook", { value: look });
})();
