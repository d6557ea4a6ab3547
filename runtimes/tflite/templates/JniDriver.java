// Runs a model through org.tensorflow.lite.Interpreter, with its default options, which turn XNNPACK on.
import java.io.File;
import java.lang.reflect.Method;
import java.nio.*;
import java.nio.channels.FileChannel;
import java.util.*;
import org.tensorflow.lite.Interpreter;
import org.tensorflow.lite.Tensor;

final class JniDriver {
  // For an output whose size is known only after the run.
  private static final int SPARE_BYTES = 4 << 20;

  // Older releases lack these methods, and then no model's run needs them.
  private static Object call(Object target, String name, Object... arguments) throws Exception {
    for (Method method : target.getClass().getMethods()) {
      if (method.getName().equals(name) && method.getParameterCount() == arguments.length)
        return method.invoke(target, arguments);
    }
    throw new NoSuchMethodException(name);
  }

  private static String typeOf(Tensor tensor) {
    return tensor.dataType().name().toLowerCase(Locale.ROOT);
  }

  private static long[] shapeOf(Tensor tensor) {
    return Arrays.stream(tensor.shape()).asLongStream().toArray();
  }

  private static Tensor output(Interpreter interpreter, String signature, Object key) throws Exception {
    return signature.isEmpty() ? interpreter.getOutputTensor((Integer) key)
                               : (Tensor) call(interpreter, "getOutputTensorFromSignature", key, signature);
  }

  // Arrays go in first, as they also resize a signature's inputs, and come out last, when their shapes are known.
  private static void runStep(Interpreter interpreter, JniHarness.Graph graph, int step) throws Exception {
    List<Object> values = new ArrayList<>();
    Map<String, Object> named = new LinkedHashMap<>();
    for (JniHarness.Input input : graph.inputs) {
      Object array = step == JniHarness.ARRAY_STEP || input.buffer(step) == null ? input.array(step) : null;
      values.add(array != null ? array : input.buffer(step));
      named.put(input.name, values.get(values.size() - 1));
    }
    List<Object> keys = new ArrayList<>();
    if (graph.signature.isEmpty()) {
      for (int i = 0; i < interpreter.getOutputTensorCount(); ++i) keys.add(i);
    } else {
      keys.addAll(Arrays.asList((String[]) call(interpreter, "getSignatureOutputs", graph.signature)));
    }
    Map<Object, Object> outputs = new LinkedHashMap<>();
    for (Object key : keys) {
      Tensor tensor = output(interpreter, graph.signature, key);
      Object array = step == JniHarness.ARRAY_STEP ? null : JniHarness.newArray(typeOf(tensor), shapeOf(tensor));
      outputs.put(key, array != null ? array
          : ByteBuffer.allocateDirect(tensor.numBytes() + SPARE_BYTES).order(ByteOrder.nativeOrder()));
    }
    if (graph.signature.isEmpty()) {
      call(interpreter, "runForMultipleInputsOutputs", values.toArray(), outputs);
    } else {
      call(interpreter, "runSignature", named, outputs, graph.signature);
    }
    for (Object key : keys) {
      Tensor tensor = output(interpreter, graph.signature, key);
      if (outputs.get(key) instanceof Buffer) ((Buffer) outputs.get(key)).flip();
      JniHarness.record("output", key.toString(), typeOf(tensor), shapeOf(tensor), outputs.get(key));
    }
  }

  static void run() throws Exception {
    Interpreter.Options options = new Interpreter.Options();
    options.setNumThreads(JniHarness.threads);
    if (JniHarness.settings.containsKey("tare.no-xnnpack")) call(options, "setUseXNNPACK", false);
    FileChannel file = FileChannel.open(new File(JniHarness.model).toPath());
    ByteBuffer model = file.map(FileChannel.MapMode.READ_ONLY, 0, file.size());
    try (Interpreter interpreter = new Interpreter(model, options)) {
      for (JniHarness.Graph graph : JniHarness.graphs) {
        JniHarness.startGraph(graph);
        if (graph.signature.isEmpty()) {
          for (int i = 0; i < graph.inputs.size(); ++i)
            interpreter.resizeInput(i, Arrays.stream(graph.inputs.get(i).shape).mapToInt(size -> (int) size).toArray());
          interpreter.allocateTensors();
        }
        runStep(interpreter, graph, JniHarness.ARRAY_STEP);
        runStep(interpreter, graph, JniHarness.BUFFER_STEP);
      }
      JniHarness.record("stage", "closing the model from Java");
    }
  }
}
