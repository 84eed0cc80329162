import java.util.HashMap;
import java.util.stream.IntStream;

/** Hot enough for both compilers. Its null pointer, division and stack overflow reach the JVM as signals. */
public class Hot {
  static int length(String text, int divisor) {
    return text.length() / divisor;
  }

  static int descend(int depth) {
    return descend(depth + 1) + 1;
  }

  static void attempt(Runnable action) {
    try {
      action.run();
    } catch (RuntimeException | StackOverflowError error) {
      System.out.println(error.getClass().getName());
    }
  }

  public static void main(String[] arguments) {
    HashMap<Integer, Integer> lengths = new HashMap<>();
    for (int number = 0; number < 500_000; number++) {
      lengths.merge(number % 1000, length(Integer.toString(number), 1), Integer::sum);
    }
    System.gc();
    System.out.println(IntStream.range(0, 1000).parallel().map(lengths::get).sum());
    attempt(() -> length(null, 1));
    attempt(() -> length("", 0));
    attempt(() -> descend(0));
    System.exit(4);
  }
}
