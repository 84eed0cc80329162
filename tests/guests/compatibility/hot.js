// Hot enough to be optimised, then called with another type so that the optimised code is thrown away.
const {execFileSync} = require("child_process");
const {Worker} = require("worker_threads");

const add = (left, right) => left + right;
let total = 0;
for (let number = 0; number < 3e6; number++) total = add(total, [number, 1].length * number) % 1000003;
console.log(total, add("deopti", "mised"), "regular expression".replace(/(\w+) (\w+)/, "$2 $1"));
console.log(execFileSync("echo", ["child"]).toString());
new Worker("require('worker_threads').parentPort.postMessage(6 * 7)", {eval: true}).on("message", console.log);
process.exitCode = 3;
