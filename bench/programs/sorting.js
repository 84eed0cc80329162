// Objects, closures, maps and sorting, for long enough that the optimising compiler takes over.
const counts = new Map();
for (let round = 0; round < 60; round++) {
  const items = Array.from({ length: 50000 }, (_, index) => ({ key: ((index + round) * 7919) % 50021, index }));
  items.sort((left, right) => left.key - right.key);
  for (const { key, index } of items) counts.set(key & 1023, (counts.get(key & 1023) || 0) + index);
}
if (counts.size !== 1024) throw new Error("wrong result");
