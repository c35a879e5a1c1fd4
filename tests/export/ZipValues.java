import java.io.File;
import java.util.Arrays;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.util.ModelSerializer;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** For each zip, prints its values on every row as JSON, and then shows that it can be trained. */
public class ZipValues {
  public static void main(String[] zips) throws Exception {
    for (String zip : zips) {
      MultiLayerNetwork network = ModelSerializer.restoreMultiLayerNetwork(new File(zip));
      int inputs = network.layerInputSize(0);
      double[][] rows = new double[1 << inputs][inputs];
      for (int row = 0; row < rows.length; row++) {
        for (int i = 0; i < inputs; i++) {
          rows[row][i] = row >> (inputs - 1 - i) & 1;
        }
      }
      INDArray features = Nd4j.createFromArray(rows).castTo(network.params().dataType());
      INDArray values = network.output(features);
      System.out.println(Arrays.deepToString(values.toDoubleMatrix()));
      network.fit(features, values);
    }
  }
}
