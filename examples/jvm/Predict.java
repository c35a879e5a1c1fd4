import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.util.ModelSerializer;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/**
 * Runs an exported zip with stock DL4J. Reads rows such as 011, one a line, and prints their bits.
 *
 * <pre>echo 011 | java -cp "$JARS/*" Predict.java model.zip</pre>
 */
public class Predict {
  public static void main(String[] args) throws IOException {
    MultiLayerNetwork network = ModelSerializer.restoreMultiLayerNetwork(new File(args[0]));

    BufferedReader lines = new BufferedReader(new InputStreamReader(System.in));
    double[][] rows = lines.lines().map(Predict::parse).toArray(double[][]::new);
    INDArray values = network.output(Nd4j.createFromArray(rows));

    for (double[] row : values.toDoubleMatrix()) {
      StringBuilder bits = new StringBuilder();
      for (double value : row) {
        bits.append(value > 0.5 ? '1' : '0');
      }
      System.out.println(bits);
    }
  }

  private static double[] parse(String row) {
    return row.chars().mapToDouble(digit -> digit - '0').toArray();
  }
}
