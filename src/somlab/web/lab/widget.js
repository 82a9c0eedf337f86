// The notebook's widget: the lab's own page in a frame, whose questions go to the kernel.

export default {
  /** @param {{model: any, el: HTMLElement}} widget */
  render({ model, el }) {
    const page = URL.createObjectURL(new Blob([model.get("page")], { type: "text/html" }));
    const frame = Object.assign(document.createElement("iframe"), {
      src: page + model.get("address"),
      title: "somlab",
    });
    frame.style.cssText = "width: 100%; height: 50rem; border: 0";
    /** @type {Map<number, MessagePort>} */
    const waiting = new Map();

    /** @param {MessageEvent} event */
    function forward({ source, data, ports }) {
      if (source !== frame.contentWindow) return;
      // Every view of the widget hears every reply.
      const id = Math.random();
      waiting.set(id, ports[0]);
      model.send({ ...JSON.parse(data), id });
    }

    /** @param {{id: number}} message @param {DataView[]} buffers */
    function deliver({ id }, [reply]) {
      waiting.get(id)?.postMessage(new TextDecoder().decode(reply));
      waiting.delete(id);
    }

    addEventListener("message", forward);
    model.on("msg:custom", deliver);
    el.append(frame);
    return () => {
      removeEventListener("message", forward);
      model.off("msg:custom", deliver);
      URL.revokeObjectURL(page);
    };
  },
};
