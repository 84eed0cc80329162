/** Prints how many primes there are below 200,000. */
public class Primes {
  static boolean isPrime(int number) {
    for (int divisor = 2; divisor * divisor <= number; divisor += 1) {
      if (number % divisor == 0) return false;
    }
    return true;
  }

  public static void main(String[] arguments) {
    int primes = 0;
    for (int number = 2; number < 200000; number += 1) {
      if (isPrime(number)) primes += 1;
    }
    System.out.println(primes);
  }
}
