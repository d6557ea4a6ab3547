// usage: JniHarness MODEL THREADS [KEY VALUE]...
// Reads the graphs and inputs of an earlier run from ./inputs, has the runtime's JniDriver run them again, and
// adds to ./records. Both files are in the format of slimmer/runner/records.c.
import java.io.*;
import java.lang.reflect.Array;
import java.nio.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;

public final class JniHarness {
  // Apps pass Java's own arrays, or direct buffers. Each graph is run once with each.
  static final int ARRAY_STEP = 0, BUFFER_STEP = 1;

  static final class Input {
    String name, type;
    long[] shape;
    final List<byte[]> steps = new ArrayList<>();

    // Null for strings, and for an input that the model never reads.
    ByteBuffer buffer(int step) {
      if (steps.isEmpty()) return null;
      ByteBuffer buffer = ByteBuffer.allocateDirect(steps.get(step).length).order(ByteOrder.nativeOrder());
      buffer.put(steps.get(step)).rewind();
      return buffer;
    }

    // Null if Java has no array of this type and shape.
    Object array(int step) {
      Object array = newArray(type, shape);
      ByteBuffer source = buffer(step);
      if (array == null || (source == null && !type.equals("string"))) return null;
      fill(array, source);
      return array;
    }
  }

  static final class Graph {
    String signature;
    final List<Input> inputs = new ArrayList<>();
  }

  static String model;
  static int threads;
  static final Map<String, String> settings = new HashMap<>();
  static final List<Graph> graphs = new ArrayList<>();
  private static OutputStream records;

  static Object newArray(String type, long[] shape) {
    List<String> names = Arrays.asList("float32", "int32", "int64", "int8", "bool", "string");
    Class<?>[] classes = {float.class, int.class, long.class, byte.class, boolean.class, String.class};
    if (!names.contains(type) || shape.length == 0 || Arrays.stream(shape).anyMatch(size -> size == 0)) return null;
    return Array.newInstance(classes[names.indexOf(type)], Arrays.stream(shape).mapToInt(size -> (int) size).toArray());
  }

  private static void fill(Object array, ByteBuffer source) {
    for (int i = 0; i < Array.getLength(array); ++i) {
      if (array instanceof float[]) Array.setFloat(array, i, source.getFloat());
      else if (array instanceof int[]) Array.setInt(array, i, source.getInt());
      else if (array instanceof long[]) Array.setLong(array, i, source.getLong());
      else if (array instanceof byte[]) Array.setByte(array, i, source.get());
      else if (array instanceof boolean[]) Array.setBoolean(array, i, source.get() != 0);
      else if (array instanceof String[]) Array.set(array, i, "the quick brown fox");
      else fill(Array.get(array, i), source);
    }
  }

  private static void writeNumber(OutputStream out, long bits, int size) throws IOException {
    for (int i = 0; i < size; ++i) out.write((int) (bits >> 8 * i));
  }

  private static void flatten(Object value, OutputStream out) throws IOException {
    if (value instanceof ByteBuffer) {
      byte[] bytes = new byte[((ByteBuffer) value).remaining()];
      ((ByteBuffer) value).get(bytes);
      out.write(bytes);
    } else if (value.getClass().isArray()) {
      for (int i = 0; i < Array.getLength(value); ++i) flatten(Array.get(value, i), out);
    } else if (value instanceof Float) writeNumber(out, Float.floatToRawIntBits((Float) value), 4);
    else if (value instanceof Integer) writeNumber(out, (Integer) value, 4);
    else if (value instanceof Long) writeNumber(out, (Long) value, 8);
    else if (value instanceof Byte) out.write((Byte) value);
    else if (value instanceof Boolean) out.write((Boolean) value ? 1 : 0);
    else out.write(value.toString().getBytes(StandardCharsets.UTF_8));
  }

  // A field is text, a buffer, or an array of any depth.
  static void record(Object... fields) throws IOException {
    ByteArrayOutputStream record = new ByteArrayOutputStream();
    for (Object field : fields) {
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      flatten(field, bytes);
      writeNumber(record, bytes.size(), 8);
      bytes.writeTo(record);
    }
    writeNumber(record, -1, 8);
    record.writeTo(records);
  }

  static void startGraph(Graph graph) throws IOException {
    record("graph", graph.signature);
    for (Input input : graph.inputs) record("input", input.name, input.type, input.shape, "");
    record("stage", "running the model from Java");
  }

  private static String text(byte[] field) {
    return new String(field, StandardCharsets.UTF_8);
  }

  private static void take(List<byte[]> record) {
    String kind = text(record.get(0)), name = text(record.get(1));
    if (kind.equals("graph")) {
      graphs.add(new Graph());
      graphs.get(graphs.size() - 1).signature = name;
    } else if (kind.equals("input")) {
      Input input = new Input();
      input.name = name;
      input.type = text(record.get(2));
      input.shape = new long[record.get(3).length / 8];
      ByteBuffer.wrap(record.get(3)).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer().get(input.shape);
      graphs.get(graphs.size() - 1).inputs.add(input);
    } else if (kind.equals("values")) {
      // Of inputs that share a name, the first that has yet to get this step's.
      graphs.get(graphs.size() - 1).inputs.stream().filter(input -> input.name.equals(name))
          .min(Comparator.comparingInt(input -> input.steps.size())).get().steps.add(record.get(4));
    }
  }

  private static void readInputs() throws IOException {
    ByteBuffer file = ByteBuffer.wrap(Files.readAllBytes(Paths.get("inputs"))).order(ByteOrder.LITTLE_ENDIAN);
    while (file.hasRemaining()) {
      List<byte[]> record = new ArrayList<>();
      for (long size; (size = file.getLong()) != -1;) {
        record.add(new byte[(int) size]);
        file.get(record.get(record.size() - 1));
      }
      take(record);
    }
  }

  public static void main(String[] words) throws IOException {
    records = new FileOutputStream("records", true);
    model = words[0];
    threads = Integer.parseInt(words[1]);
    for (int i = 2; i < words.length; i += 2) settings.put(words[i], words[i + 1]);
    readInputs();
    record("stage", "loading the model from Java");
    try {
      JniDriver.run();
      record("done", "");
    } catch (Throwable thrown) {
      while (thrown.getCause() != null) thrown = thrown.getCause();
      record("failed", thrown.toString());
    }
    Runtime.getRuntime().halt(0);
  }
}
