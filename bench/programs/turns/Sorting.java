import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;

/** Objects, lambdas, maps and sorting, while the compilers work in the background. */
public class Sorting {
  static final int SPARE_STEPS = 0;
  static int spare;

  record Item(int key, int index) {}

  public static void main(String[] arguments) {
    var counts = new HashMap<Integer, Long>();
    for (int round = 0; round < 12; round++) {
      for (int step = 0; step < (SPARE_STEPS + 1) * 7; step++) spare += step;
      var items = new ArrayList<Item>();
      for (int index = 0; index < 15000; index++) items.add(new Item((index + round) * 7919 % 50021, index));
      items.sort(Comparator.comparingInt(Item::key));
      for (Item item : items) counts.merge(item.key() & 1023, (long) item.index(), Long::sum);
    }
    System.out.println(counts.get(7));
  }
}
