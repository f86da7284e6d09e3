// The kernel sends the messages of one redraw as one parcel. They are passed on together, and so painted together.

window.WebSocket = class extends WebSocket {
  constructor(...address) {
    super(...address);
    this.addEventListener("message", (event) => {
      if (!this.protocol) return; // the server has opened it
      // In version 1 of Jupyter's protocol a frame is a count, the offsets of its parts, and then the parts.
      const [HEADER, CONTENT, FIRST_BUFFER] = [1, 4, 5];
      const offset = (part) => Number(new DataView(event.data).getBigUint64(8 * (part + 1), true));
      const read = (part) => JSON.parse(new TextDecoder().decode(event.data.slice(offset(part), offset(part + 1))));
      if (read(HEADER).msg_type !== "parcel") return;
      event.stopImmediatePropagation();
      let start = offset(FIRST_BUFFER);
      for (const size of read(CONTENT).sizes) {
        this.dispatchEvent(new MessageEvent("message", { data: event.data.slice(start, (start += size)) }));
      }
    });
  }
};
