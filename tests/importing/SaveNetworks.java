import java.io.File;
import java.nio.file.Files;
import java.util.Arrays;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.*;
import org.deeplearning4j.nn.conf.layers.misc.FrozenLayer;
import org.deeplearning4j.nn.conf.preprocessor.CnnToFeedForwardPreProcessor;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.util.ModelSerializer;
import org.nd4j.linalg.activations.*;
import org.nd4j.linalg.activations.impl.*;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.api.preprocessor.*;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.Adam;
import org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction;

/** Saves networks of 3 inputs and 2 outputs as a DL4J user would, each beside its values. */
public class SaveNetworks {
  static final INDArray ROWS =
      Nd4j.createFromArray(
          new float[][] {
            {0, 0, 0}, {0, 0, 1}, {0, 1, 0}, {0, 1, 1}, {1, 0, 0}, {1, 0, 1}, {1, 1, 0}, {1, 1, 1}
          });
  static File folder;

  public static void main(String[] args) throws Exception {
    folder = new File(args[0]);
    Nd4j.getRandom().setSeed(1);
    for (String name :
        "SIGMOID TANH HARDTANH RELU LEAKYRELU IDENTITY SOFTMAX HARDSIGMOID RELU6 GELU".split(" ")) {
      IActivation activation = Activation.valueOf(name).getActivationFunction();
      save(name, network(DataType.FLOAT, dense(activation).build(), output(activation)));
    }
    IActivation tanh = new ActivationTanH();
    save("double", network(DataType.DOUBLE, dense(tanh).build(), output(tanh)));
    IActivation leaky = new ActivationLReLU(0.3);
    save("double-leaky", network(DataType.DOUBLE, dense(leaky).build(), output(tanh)));
    save("half", network(DataType.FLOAT, output(tanh)).convertDataType(DataType.HALF));
    saveHidden("unbiased", dense(tanh).hasBias(false).build());
    saveHidden("relu-max", dense(new ActivationReLU(0.7, null, null)).build());
    saveHidden("relu-slope", dense(new ActivationReLU(null, null, 0.2)).build());
    saveHidden("relu-threshold", dense(new ActivationReLU(null, 0.4, null)).build());
    saveHidden("layer-norm", dense(tanh).hasLayerNorm(true).build());
    saveHidden("batch-norm", new BatchNormalization.Builder().build());
    save(
        "frozen",
        network(DataType.FLOAT, new FrozenLayer(dense(tanh).nIn(3).build()), output(tanh)));
    save(
        "separate-layers",
        network(
            DataType.FLOAT,
            dense(new ActivationIdentity()).dropOut(0.5).build(),
            new ActivationLayer(Activation.RELU),
            new DropoutLayer.Builder(0.5).build(),
            dense(tanh).nOut(2).build(),
            new LossLayer.Builder(LossFunction.XENT).activation(Activation.SIGMOID).build()));

    MultiLayerNetwork plain = network(DataType.FLOAT, dense(tanh).build(), output(tanh));
    saveNormalized("standardized", plain, new NormalizerStandardize());
    saveNormalized("min-max", plain, new NormalizerMinMaxScaler(-1, 2));
    NormalizerStandardize withLabels = new NormalizerStandardize();
    withLabels.fitLabel(true);
    saveNormalized("labels", plain, withLabels);
    ModelSerializer.writeModel(plain.toComputationGraph(), new File(folder, "graph.zip"), true);
    plain
        .getLayerWiseConfigurations()
        .getInputPreProcessors()
        .put(0, new CnnToFeedForwardPreProcessor(1, 1, 3));
    ModelSerializer.writeModel(plain, new File(folder, "preprocessor.zip"), true);
  }

  static DenseLayer.Builder dense(IActivation activation) {
    return new DenseLayer.Builder().nOut(5).activation(activation);
  }

  static Layer output(IActivation activation) {
    return new OutputLayer.Builder(LossFunction.MSE).nOut(2).activation(activation).build();
  }

  static MultiLayerNetwork network(DataType type, Layer... layers) {
    MultiLayerNetwork network =
        new MultiLayerNetwork(
            new NeuralNetConfiguration.Builder()
                .seed(1)
                .dataType(type)
                .updater(new Adam())
                .list(layers)
                .setInputType(InputType.feedForward(3))
                .build());
    network.init();
    network.setParams(Nd4j.randn(type, 1, network.numParams()).muli(2));
    return network;
  }

  static void saveHidden(String name, Layer hidden) throws Exception {
    save(name, network(DataType.FLOAT, hidden, output(new ActivationIdentity())));
  }

  static void saveNormalized(String name, MultiLayerNetwork network, DataNormalization normalizer)
      throws Exception {
    normalizer.fit(new DataSet(Nd4j.rand(20, 3), Nd4j.rand(20, 2)));
    INDArray rows = ROWS.dup();
    normalizer.transform(rows);
    ModelSerializer.addNormalizerToModel(save(name, network, rows), normalizer);
  }

  static void save(String name, MultiLayerNetwork network) throws Exception {
    save(name, network, ROWS);
  }

  static File save(String name, MultiLayerNetwork network, INDArray rows) throws Exception {
    File zip = new File(folder, name + ".zip");
    ModelSerializer.writeModel(network, zip, true);
    String values = Arrays.deepToString(network.output(rows).toDoubleMatrix());
    Files.write(new File(folder, name + ".json").toPath(), values.getBytes());
    return zip;
  }
}
