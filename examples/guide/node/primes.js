// Prints how many primes there are below 200,000.

function isPrime(number) {
  for (let divisor = 2; divisor * divisor <= number; divisor += 1) {
    if (number % divisor === 0) return false;
  }
  return true;
}

let primes = 0;
for (let number = 2; number < 200000; number += 1) {
  if (isPrime(number)) primes += 1;
}
console.log(primes);
