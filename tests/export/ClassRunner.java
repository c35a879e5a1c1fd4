import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;

/** Prints something of each exported class: its names, or its values or bits on every row. */
public class ClassRunner {
  public static void main(String[] args) throws Exception {
    for (String name : Arrays.copyOfRange(args, 1, args.length)) {
      Class<?> exported = Class.forName(name);
      List<?> inputs = (List<?>) exported.getField("INPUTS").get(null);
      if (args[0].equals("names")) {
        inputs.forEach(ClassRunner::printText);
        ((List<?>) exported.getField("OUTPUTS").get(null)).forEach(ClassRunner::printText);
        printText(exported.getField("TABLE_SHA256").get(null));
        continue;
      }
      Object[] results = new Object[1 << inputs.size()];
      for (int row = 0; row < results.length; row++) {
        boolean[] bits = new boolean[inputs.size()];
        for (int i = 0; i < bits.length; i++) {
          bits[i] = (row >> (bits.length - 1 - i) & 1) == 1;
        }
        results[row] = exported.getMethod(args[0], boolean[].class).invoke(null, bits);
      }
      System.out.println(Arrays.deepToString(results));
    }
  }

  private static void printText(Object text) {
    byte[] bytes = text.toString().getBytes(StandardCharsets.UTF_8);
    System.out.println(Base64.getEncoder().encodeToString(bytes));
  }
}
