// Runs a model through ai.onnxruntime.OrtSession.
import ai.onnxruntime.*;
import java.io.File;
import java.util.*;

final class JniDriver {
  private static OnnxTensor tensorOf(OrtEnvironment environment, JniHarness.Input input, int step) throws Exception {
    Object array = step == JniHarness.ARRAY_STEP || input.buffer(step) == null ? input.array(step) : null;
    if (array != null) return OnnxTensor.createTensor(environment, array);
    if (input.type.equals("string")) return OnnxTensor.createTensor(environment, "the quick brown fox");
    String type = input.type.replace("float32", "float").replace("float64", "double").toUpperCase(Locale.ROOT);
    return OnnxTensor.createTensor(environment, input.buffer(step), input.shape, OnnxJavaType.valueOf(type));
  }

  private static void recordValue(String name, Object value, int step) throws Exception {
    if (value instanceof OnnxTensor) {
      OnnxTensor tensor = (OnnxTensor) value;
      String type = tensor.getInfo().type.name().toLowerCase(Locale.ROOT).replace("double", "float64");
      if (type.equals("float")) type = "float32";
      long[] shape = tensor.getInfo().getShape();
      boolean asArray = type.equals("string") || (step == JniHarness.ARRAY_STEP && JniHarness.newArray(type, shape) != null);
      JniHarness.record("output", name, type, shape, asArray ? tensor.getValue() : tensor.getByteBuffer());
    } else if (value instanceof OnnxValue) {
      recordValue(name, ((OnnxValue) value).getValue(), step);
    } else if (value instanceof List) {
      for (Object part : (List<?>) value) recordValue(name, part, step);
    } else {
      JniHarness.record("output", name, "string", new long[0], value);
    }
  }

  static void run() throws Exception {
    // Off Android, the classes look for the libraries among their own resources unless told otherwise.
    System.setProperty("onnxruntime.native.path", new File("lib").getAbsolutePath());
    OrtEnvironment environment = OrtEnvironment.getEnvironment();
    environment.setTelemetry(false);
    OrtSession.SessionOptions options = new OrtSession.SessionOptions();
    options.setIntraOpNumThreads(JniHarness.threads);
    for (Map.Entry<String, String> setting : JniHarness.settings.entrySet())
      options.addConfigEntry(setting.getKey(), setting.getValue());
    try (OrtSession session = environment.createSession(JniHarness.model, options)) {
      JniHarness.Graph graph = JniHarness.graphs.get(0);
      JniHarness.startGraph(graph);
      for (int step : new int[] {JniHarness.ARRAY_STEP, JniHarness.BUFFER_STEP}) {
        Map<String, OnnxTensor> inputs = new LinkedHashMap<>();
        for (JniHarness.Input input : graph.inputs) inputs.put(input.name, tensorOf(environment, input, step));
        try (OrtSession.Result result = session.run(inputs)) {
          for (Map.Entry<String, OnnxValue> output : result) recordValue(output.getKey(), output.getValue(), step);
        }
        for (OnnxTensor tensor : inputs.values()) tensor.close();
      }
      JniHarness.record("stage", "closing the model from Java");
    }
  }
}
