import com.google.gson.Gson;
import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.activations.IActivation;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.transforms.clip.ClipByValue;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.NDArrayIndex;
import org.nd4j.linalg.learning.config.Adam;
import org.nd4j.linalg.learning.config.Sgd;
import org.nd4j.linalg.lossfunctions.impl.LossBinaryXENT;
import org.nd4j.linalg.lossfunctions.impl.LossMCXENT;
import org.nd4j.linalg.ops.transforms.Transforms;

/** DL4J with no Python in the process. Reads a job a line, as JSON, and answers each in a line. */
public class PlainLoops {
  /** The arrays are .npy files in {@code folder}. With no steps, it runs until exact. */
  static class Job {
    String folder, hidden, output, loss, optimizer;
    boolean mean;
    int width, batch, steps;
    double rate, seconds;

    INDArray array(String name) {
      File file = new File(folder, name + ".npy");
      return file.exists() ? Nd4j.createFromNpyFile(file) : null;
    }
  }

  /** The backend's nll-2016, operation for operation. */
  static class Nll2016 extends LossMCXENT {
    @Override
    protected INDArray scoreArray(INDArray labels, INDArray sums, IActivation f, INDArray mask) {
      INDArray outputs = f.getActivation(sums.dup(), true);
      INDArray clipped = Nd4j.exec(new ClipByValue(outputs, 1e-10, 1 - 1e-10))[0];
      return Transforms.log(clipped, false).muli(labels);
    }

    @Override
    public INDArray computeGradient(INDArray labels, INDArray sums, IActivation f, INDArray mask) {
      return f.getActivation(sums.dup(), true).subi(labels);
    }
  }

  public static void main(String[] args) throws Exception {
    Gson gson = new Gson();
    BufferedReader jobs = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String line; (line = jobs.readLine()) != null; System.gc()) {
      Job job = gson.fromJson(line, Job.class);
      DataSet all = new DataSet(job.array("inputs"), job.array("labels"), null, job.array("mask"));
      MultiLayerNetwork net = network(job, all);
      List<DataSet> batches = split(all, job.batch);
      System.out.println(
          gson.toJson(
              job.steps > 0 ? takeSteps(job, net, batches) : untilExact(job, net, batches, all)));
    }
  }

  static Map<String, Object> takeSteps(Job job, MultiLayerNetwork net, List<DataSet> batches) {
    net.setParams(job.array("parameters"));
    long started = System.nanoTime();
    for (int step = 0; step < job.steps; step++) {
      fit(net, batches.get(step % batches.size()));
    }
    return Map.of("seconds", secondsSince(started), "parameters", net.params().toDoubleVector());
  }

  static Map<String, Object> untilExact(
      Job job, MultiLayerNetwork net, List<DataSet> batches, DataSet all) {
    INDArray ones = all.getLabels().gt(0.5), mask = all.getLabelsMaskArray();
    long started = System.nanoTime();
    while (true) {
      batches.forEach(batch -> fit(net, batch));
      INDArray wrong = net.output(all.getFeatures()).gt(0.5).neq(ones).castTo(DataType.FLOAT);
      int wrongRows = (mask == null ? wrong : wrong.muli(mask)).max(1).sumNumber().intValue();
      if (wrongRows == 0 || secondsSince(started) >= job.seconds) {
        return Map.of("seconds", secondsSince(started), "wrong_rows", wrongRows);
      }
    }
  }

  static void fit(MultiLayerNetwork net, DataSet batch) {
    net.fit(batch.getFeatures(), batch.getLabels(), null, batch.getLabelsMaskArray());
  }

  static MultiLayerNetwork network(Job job, DataSet all) {
    var hidden = new DenseLayer.Builder().nIn(all.numInputs()).nOut(job.width);
    var output =
        new OutputLayer.Builder(job.loss.equals("nll-2016") ? new Nll2016() : new LossBinaryXENT())
            .nIn(job.width)
            .nOut(all.numOutcomes());
    var net =
        new MultiLayerNetwork(
            new NeuralNetConfiguration.Builder()
                .seed(0)
                .dataType(all.getFeatures().dataType())
                .miniBatch(job.mean)
                .updater(job.optimizer.equals("sgd") ? new Sgd(job.rate) : new Adam(job.rate))
                .list()
                .layer(hidden.activation(Activation.fromString(job.hidden)).build())
                .layer(output.activation(Activation.fromString(job.output)).build())
                .validateOutputLayerConfig(false)
                .build());
    net.init();
    return net;
  }

  static List<DataSet> split(DataSet all, int size) {
    List<DataSet> batches = new ArrayList<>();
    for (int start = 0; start < all.numExamples(); start += size) {
      int end = Math.min(start + size, all.numExamples());
      batches.add(
          new DataSet(
              rows(all.getFeatures(), start, end),
              rows(all.getLabels(), start, end),
              null,
              rows(all.getLabelsMaskArray(), start, end)));
    }
    return batches;
  }

  static INDArray rows(INDArray array, int start, int end) {
    return array == null
        ? null
        : array.get(NDArrayIndex.interval(start, end), NDArrayIndex.all()).dup();
  }

  static double secondsSince(long started) {
    return (System.nanoTime() - started) / 1e9;
  }
}
