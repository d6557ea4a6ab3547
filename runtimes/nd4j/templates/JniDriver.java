// Runs a DL4J network or a SameDiff graph on the libnd4jcpu.so in ./lib, for one example and for three.
import java.io.*;
import java.nio.file.*;
import java.util.*;
import java.util.function.*;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.conf.layers.*;
import org.deeplearning4j.nn.conf.layers.wrapper.BaseWrapperLayer;
import org.deeplearning4j.nn.conf.preprocessor.FeedForwardToCnnPreProcessor;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.autodiff.samediff.*;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

final class JniDriver {
  private static Random random;

  // It says nothing about the library.
  private static void giveUp(String message) throws IOException {
    JniHarness.record("gave-up", message);
    Runtime.getRuntime().halt(1);
  }

  private static void loadLibrary() throws IOException {
    System.setProperty("org.bytedeco.javacpp.cachedir", new File("javacpp").getAbsolutePath());
    System.setProperty("org.bytedeco.javacpp.pathsFirst", "true");
    System.setProperty("org.bytedeco.javacpp.maxPhysicalBytes", "0");
    org.bytedeco.javacpp.Loader.load(org.bytedeco.openblas.global.openblas.class);
    String library = new File("lib", System.getProperty("tare.library")).getCanonicalPath();
    System.load(library);
    Nd4j.getExecutioner();
    Nd4j.getEnvironment().setMaxThreads(JniHarness.threads);
    Nd4j.getEnvironment().setMaxMasterThreads(JniHarness.threads);
  }

  private static long[] givenShape(String name) {
    String text = JniHarness.settings.get("shape " + name);
    if (text == null) return null;
    return Arrays.stream(text.split("[^0-9]+")).filter(word -> !word.isEmpty()).mapToLong(Long::parseLong).toArray();
  }

  // Filled one by one, which takes no op that the app may lack.
  private static INDArray seeded(DataType type, long[] shape) {
    INDArray array = Nd4j.create(type, shape);
    for (long i = 0; i < array.length(); ++i) array.data().put(i, type.isFPType() ? random.nextFloat() : random.nextInt(2));
    return array;
  }

  private static String typeName(DataType type) {
    return type == DataType.DOUBLE ? "float64" : "float32";
  }

  private static void recordOutput(String name, INDArray output) throws IOException {
    long length = output.length();
    long[] doubles = new long[(int) length];
    for (int i = 0; i < length; ++i) doubles[i] = Double.doubleToRawLongBits(output.getDouble(i));
    JniHarness.record("output", name, "float64", output.shape(), doubles);
  }

  // A saved network does not say how large its images or sequences are, so likely sizes are tried in turn.
  private static List<long[]> likelyShapes(Layer first, Object preprocessor) {
    if (preprocessor instanceof FeedForwardToCnnPreProcessor) {
      FeedForwardToCnnPreProcessor image = (FeedForwardToCnnPreProcessor) preprocessor;
      return Arrays.asList(new long[][] {{1, image.getInputHeight() * image.getInputWidth() * image.getNumChannels()}});
    }
    while (first instanceof BaseWrapperLayer) first = ((BaseWrapperLayer) first).getUnderlying();
    long width = first instanceof FeedForwardLayer ? ((FeedForwardLayer) first).getNIn() : 1;
    List<long[]> shapes = new ArrayList<>();
    if (!(first instanceof ConvolutionLayer)) shapes.add(new long[] {1, width});
    for (long size : new long[] {20, 28, 32, 8, 16, 64, 96, 128, 224}) {
      if (first instanceof Convolution3D) {
        if (size <= 32) shapes.add(new long[] {1, width, size, size, size});
      } else if (first instanceof ConvolutionLayer && !(first instanceof Convolution1DLayer)) {
        shapes.add(new long[] {1, width, size, size});
      } else {
        shapes.add(first instanceof BaseRecurrentLayer ? 0 : shapes.size(), new long[] {1, width, size});
        break;
      }
    }
    return shapes;
  }

  private static void runNetwork(String name, DataType type, List<long[]> shapes, Function<INDArray, INDArray[]> output)
      throws IOException {
    if (givenShape(name) != null) shapes = Arrays.asList(new long[][] {givenShape(name)});
    RuntimeException refusal = null;
    long[] shape = shapes.get(0);
    for (long[] each : shapes) {
      try {
        output.apply(Nd4j.create(type, each));
        shape = each;
        refusal = null;
        break;
      } catch (RuntimeException thrown) {
        if (refusal == null) refusal = thrown;
      }
    }
    JniHarness.record("input", name, typeName(type), shape, "");
    if (refusal != null) throw refusal;
    // One example takes other ops than several do.
    for (long batch : new long[] {shape[0], 3}) {
      shape[0] = batch;
      INDArray[] outputs = output.apply(seeded(type, shape));
      for (int i = 0; i < outputs.length; ++i) recordOutput(String.valueOf(i), outputs[i]);
    }
  }

  private static void runGraph(SameDiff graph) throws IOException {
    Set<String> unread = new TreeSet<>();
    for (SDVariable variable : graph.variables()) {
      List<String> readers = graph.getVariables().get(variable.name()).getInputsForOp();
      if (variable.getVariableType() == VariableType.ARRAY && (readers == null || readers.isEmpty()))
        unread.add(variable.name());
    }
    List<String> outputs = graph.outputs() == null || graph.outputs().isEmpty() ? new ArrayList<>(unread) : graph.outputs();
    Map<String, INDArray> inputs = new TreeMap<>();
    for (String name : new TreeSet<>(graph.inputs())) {
      SDVariable input = graph.getVariable(name);
      long[] shape = givenShape(name) != null ? givenShape(name) : input.placeholderShape();
      shape = Arrays.stream(shape == null ? new long[0] : shape).map(size -> size < 0 ? 3 : size).toArray();
      inputs.put(name, seeded(input.dataType(), shape));
      JniHarness.record("input", name, typeName(input.dataType()), shape, "");
    }
    Map<String, INDArray> results = graph.output(inputs, outputs);
    for (String name : outputs) recordOutput(name, results.get(name));
  }

  private static Model loadNetwork(File file) throws IOException {
    try {
      return MultiLayerNetwork.load(file, false);
    } catch (RuntimeException isNoListOfLayers) {
      return ComputationGraph.load(file, false);
    }
  }

  static void run() throws IOException {
    if (JniHarness.settings.containsKey("values")) giveUp("ND4J's inputs take --shape, but not --input");
    random = new Random(Long.parseLong(JniHarness.settings.get("seed")));
    loadLibrary();
    File file = new File(JniHarness.model);
    boolean isZip;
    try (DataInputStream in = new DataInputStream(new FileInputStream(file))) {
      isZip = in.readInt() == 0x504b0304;
    }
    Object model = isZip ? loadNetwork(file) : SameDiff.fromFlatFile(file, false);
    JniHarness.record("graph", "");
    JniHarness.record("stage", "running the model from Java");
    if (model instanceof MultiLayerNetwork) {
      MultiLayerNetwork network = (MultiLayerNetwork) model;
      runNetwork("input", network.getLayerWiseConfigurations().getDataType(),
          likelyShapes(network.getLayer(0).conf().getLayer(), network.getLayerWiseConfigurations().getInputPreProcess(0)),
          input -> new INDArray[] {network.output(input)});
    } else if (model instanceof ComputationGraph) {
      ComputationGraph network = (ComputationGraph) model;
      if (network.getNumInputArrays() != 1) giveUp("tare runs only a ComputationGraph with one input");
      runNetwork("input", network.getConfiguration().getDataType(),
          likelyShapes(network.getLayer(0).conf().getLayer(), null), network::output);
    } else {
      runGraph((SameDiff) model);
    }
    for (String line : Files.readAllLines(Paths.get("/proc/self/maps"))) {
      if (line.endsWith("/libnd4jcpu.so") && line.contains("/javacpp/")) giveUp("JavaCPP loaded its own libnd4jcpu.so");
    }
  }
}
