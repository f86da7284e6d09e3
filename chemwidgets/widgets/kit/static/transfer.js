// A Jupyter server drops any message over 10 MB in silence, so files go up in chunks.

const CHUNK_BYTES = 2 ** 20;

let uploads = Promise.resolve();

/** One upload at a time, or their chunks would mix. */
const sendFiles = (...upload) => (uploads = uploads.catch(() => {}).then(() => sendChunks(...upload)));

/** Files past `maxBytes` are only listed, so that Python refuses them in its own words. */
async function sendChunks(send, files, maxBytes = Infinity) {
  const whole = new Blob(files);
  try {
    for (let offset = 0; offset < whole.size && whole.size <= maxBytes; offset += CHUNK_BYTES) {
      send({ offset }, [await whole.slice(offset, offset + CHUNK_BYTES).arrayBuffer()]);
    }
    send({ value: files.map(({ name, size }) => ({ name, size })) });
  } catch {
    send({ value: [] }); // a folder, or a file that has changed since it was chosen
  }
}
