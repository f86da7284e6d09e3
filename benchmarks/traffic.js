// Runs before the page's own scripts, and counts what passes between it and the kernel.
window.traffic = { unanswered: 0, messages: 0, bytes: 0 };
{
  const LONGEST_STATUS = 2000;
  const send = WebSocket.prototype.send;
  function hear({ data }) {
    const bytes = data.byteLength ?? data.length;
    const text = bytes > LONGEST_STATUS ? "" : typeof data === "string" ? data : new TextDecoder().decode(data);
    const status = text.match(/"execution_state": ?"(\w+)"/)?.[1];
    if (status === "idle") traffic.unanswered = Math.max(traffic.unanswered - 1, 0);
    if (!status) Object.assign(traffic, { messages: traffic.messages + 1, bytes: traffic.bytes + bytes });
  }
  WebSocket.prototype.send = function (data) {
    this.addEventListener("message", hear);
    traffic.unanswered += 1;
    send.call(this, data);
  };
}
