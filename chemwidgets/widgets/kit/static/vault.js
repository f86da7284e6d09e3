// Copies of work in IndexedDB, since sessionStorage holds only 5 MB. They are filed under a name, and where the
// browser allows it encrypted with a key, that only this tab knows: the next person at the computer has neither.

const KEEP_MS = 7 * 24 * 3600 * 1000;

const randomBytes = (count) => crypto.getRandomValues(new Uint8Array(count));
const answer = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = request.oncomplete = () => resolve(request.result);
    request.onerror = request.onabort = () => reject(request.error);
  });

function tabSecret(name) {
  if (!sessionStorage.getItem(name)) sessionStorage.setItem(name, JSON.stringify([...randomBytes(16)]));
  return new Uint8Array(JSON.parse(sessionStorage.getItem(name)));
}

/** Each copy is a note of its time, name and size in "copies", and its pieces in "pieces", under [tab, tool, instance]. */
async function openVault(tool) {
  const tab = tabSecret("chemwidgets-tab").join("-");
  const key = await crypto.subtle?.importKey("raw", tabSecret("chemwidgets-key"), "AES-GCM", false, ["encrypt", "decrypt"]);
  const cipher = (direction, iv, data) => (key ? crypto.subtle[direction]({ name: "AES-GCM", iv }, key, data) : data);
  async function seal(buffer) {
    const iv = randomBytes(12);
    return { iv, data: await cipher("encrypt", iv, buffer) };
  }
  const unseal = ({ iv, data }) => cipher("decrypt", iv, data);
  const opening = indexedDB.open("chemwidgets", 1);
  opening.onupgradeneeded = () => {
    opening.result.createObjectStore("copies", { keyPath: "id" });
    opening.result.createObjectStore("pieces");
  };
  const database = await answer(opening);
  const piecesOf = (id) => IDBKeyRange.bound([...id, 0], [...id, Infinity]);
  const readAll = (store, range) => answer(database.transaction(store).objectStore(store).getAll(range));

  function change(apply) {
    const transaction = database.transaction(["copies", "pieces"], "readwrite");
    apply(transaction.objectStore("copies"), transaction.objectStore("pieces"));
    return answer(transaction);
  }

  const remove = ({ id }) => change((copies, pieces) => (copies.delete(id), pieces.delete(piecesOf(id))));
  const isOurs = ({ id }) => id[0] === tab && id[1] === tool;
  for (const copy of await readAll("copies")) {
    if (copy.id[0] !== tab && Date.now() - copy.time > KEEP_MS) await remove(copy);
  }

  return {
    remove,
    /** Every copy that another run of this tool left in this tab, the latest first. */
    async earlier(instance) {
      const copies = (await readAll("copies")).filter((copy) => isOurs(copy) && copy.id[2] !== instance);
      const opened = async ({ about }) => about && JSON.parse(new TextDecoder().decode(await unseal(about)));
      const described = await Promise.all(copies.map(async (copy) => ({ ...copy, about: await opened(copy) })));
      return described.sort((a, b) => b.time - a.time);
    },
    async write(instance, indices, buffers, description) {
      const id = [tab, tool, instance];
      const [about, ...sealed] = await Promise.all([new TextEncoder().encode(JSON.stringify(description)), ...buffers].map(seal));
      await change((copies, pieces) => {
        copies.put({ id, time: Date.now(), about });
        sealed.forEach((piece, position) => pieces.put(piece, [...id, indices[position]]));
      });
    },
    async read({ id }) {
      const pieces = await readAll("pieces", piecesOf(id));
      return new File(await Promise.all(pieces.map(unseal)), "the earlier work");
    },
  };
}
