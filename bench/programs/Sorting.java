import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;

/** Objects, lambdas, maps and sorting, for long enough that the optimising compiler takes over. */
public class Sorting {
  record Item(int key, int index) {}

  public static void main(String[] arguments) {
    var counts = new HashMap<Integer, Long>();
    for (int round = 0; round < 150; round++) {
      var items = new ArrayList<Item>();
      for (int index = 0; index < 50000; index++) items.add(new Item((index + round) * 7919 % 50021, index));
      items.sort(Comparator.comparingInt(Item::key));
      for (Item item : items) counts.merge(item.key() & 1023, (long) item.index(), Long::sum);
    }
    System.out.println(counts.size());
  }
}
