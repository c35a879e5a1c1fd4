package example;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.rpc.ErrorInfo;
import gates.v1.DownloadModelRequest;
import gates.v1.GatesServiceGrpc;
import gates.v1.GatesServiceGrpc.GatesServiceBlockingStub;
import gates.v1.ModelInfo;
import gates.v1.PredictRequest;
import gates.v1.Recipe;
import gates.v1.Table;
import gates.v1.TrainRequest;
import gates.v1.TrainStreamRequest;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.StatusProto;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.util.ModelSerializer;
import org.nd4j.linalg.factory.Nd4j;

/** A tour of the Gates service. Its argument is the server's HOST:PORT. */
public class Tour {
  private static final String NAME = "java-xor";
  private static final List<String> ROWS = List.of("00", "01", "10", "11");
  private static final TrainRequest XOR =
      TrainRequest.newBuilder().setName(NAME).setTable(Table.newBuilder().setText("xor")).build();

  public static void main(String[] args) throws IOException {
    ManagedChannel channel =
        Grpc.newChannelBuilder(args[0], InsecureChannelCredentials.create()).build();
    try {
      GatesServiceBlockingStub gates = GatesServiceGrpc.newBlockingStub(channel);
      train(gates);
      streamProgress(gates);
      predict(gates);
      badRequest(gates);
      deadline(gates);
      runHere(gates);
    } finally {
      channel.shutdownNow();
    }
  }

  private static void train(GatesServiceBlockingStub gates) {
    ModelInfo model = gates.train(XOR).getModel();
    System.out.printf("train: version %d, exact %b%n", model.getVersion(), model.getExact());
  }

  private static void streamProgress(GatesServiceBlockingStub gates) {
    var events = gates.trainStream(TrainStreamRequest.newBuilder().setRequest(XOR).build());
    while (events.hasNext()) {
      var event = events.next();
      if (event.hasModel()) {
        System.out.println("stream: version " + event.getModel().getVersion());
      } else {
        System.out.println("progress: " + event.getProgress().getPhase());
      }
    }
  }

  private static void predict(GatesServiceBlockingStub gates) {
    var answer = gates.predict(PredictRequest.newBuilder().setName(NAME).addAllRows(ROWS).build());
    System.out.println("predict: " + String.join(" ", answer.getBitsList()));
  }

  private static void badRequest(GatesServiceBlockingStub gates)
      throws InvalidProtocolBufferException {
    try {
      gates.predict(PredictRequest.newBuilder().setName(NAME).addRows("012").build());
    } catch (StatusRuntimeException error) {
      var status = error.getStatus();
      System.out.println("bad request: " + status.getCode() + ", " + status.getDescription());
      ErrorInfo info = StatusProto.fromThrowable(error).getDetails(0).unpack(ErrorInfo.class);
      System.out.println("details: " + info.getReason() + " in " + info.getMetadataOrThrow("field"));
    }
  }

  private static void deadline(GatesServiceBlockingStub gates) {
    var endless = XOR.toBuilder().setRecipe(Recipe.newBuilder().setSteps(10_000_000)).build();
    try {
      gates.withDeadlineAfter(300, TimeUnit.MILLISECONDS).train(endless);
    } catch (StatusRuntimeException error) {
      System.out.println("deadline: " + error.getStatus().getCode());
    }
  }

  /** From here on, the model needs no server and no Python. */
  private static void runHere(GatesServiceBlockingStub gates) throws IOException {
    var zip = new ByteArrayOutputStream();
    var request = DownloadModelRequest.newBuilder().setName(NAME).setFormat("dl4j").build();
    for (var pieces = gates.downloadModel(request); pieces.hasNext(); ) {
      pieces.next().getData().writeTo(zip);
    }
    MultiLayerNetwork network =
        ModelSerializer.restoreMultiLayerNetwork(new ByteArrayInputStream(zip.toByteArray()));

    float[][] rows = {{0, 0}, {0, 1}, {1, 0}, {1, 1}};
    StringBuilder line = new StringBuilder("dl4j:");
    for (float value : network.output(Nd4j.createFromArray(rows)).toFloatVector()) {
      line.append(value > 0.5 ? " 1" : " 0");
    }
    System.out.println(line);
  }
}
