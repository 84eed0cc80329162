// Objects, closures, maps and sorting, while the optimising compiler and the collector work in the background.
const SPARE_STEPS = 0;
const counts = new Map();
let spare = 0;
for (let round = 0; round < 12; round++) {
  for (let step = 0; step < (SPARE_STEPS + 1) * 7; step++) spare += step;
  const items = Array.from({ length: 15000 }, (_, index) => ({ key: ((index + round) * 7919) % 50021, index }));
  items.sort((left, right) => left.key - right.key);
  for (const { key, index } of items) counts.set(key & 1023, (counts.get(key & 1023) || 0) + index);
}
console.log(counts.get(7), spare >= 0);
