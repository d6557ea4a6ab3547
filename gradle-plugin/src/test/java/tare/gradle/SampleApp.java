package tare.gradle;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.ZipFile;
import org.gradle.testkit.runner.GradleRunner;

/** A copy of samples/gradle-app that takes the plugin from a local Maven repository. */
record SampleApp(Path folder) {
  static final Path ROOT = Path.of(System.getProperty("root"));
  static final String APK = "build/outputs/apk/release/faces-release.apk";
  static final String BUNDLE = "build/outputs/bundle/release/faces-release.aab";

  static SampleApp copyTo(Path folder) throws IOException {
    Path sample = ROOT.resolve("samples/gradle-app");
    try (Stream<Path> files = Files.walk(sample)) {
      for (Path file : files.filter(Files::isRegularFile).map(sample::relativize).toList()) {
        if (file.toString().matches("(build|\\.gradle|\\.kotlin|src/main/assets)/.*"))
          continue;
        Files.createDirectories(folder.resolve(file).getParent());
        Files.copy(sample.resolve(file), folder.resolve(file));
      }
    }
    SampleApp app = new SampleApp(folder);
    String repository = new File(System.getProperty("repository")).toURI().toString();
    app.replace("settings.gradle.kts", "includeBuild(\"../../gradle-plugin\")",
        "repositories.maven(\"" + repository + "\")");
    app.append("settings.gradle.kts", "buildCache.local.directory = file(\"cache\")");
    app.replace("build.gradle.kts", "id(\"tare.android\")",
        "id(\"tare.android\") version \"" + System.getProperty("version") + "\"");
    // So that a test can change the settings without the cost of compiling Kotlin.
    app.append("build.gradle.kts", "apply(from = \"more.gradle\")");
    app.configure("");
    app.add("src/main/assets/face_detection_short_range.tflite", "face_detection_short_range.tflite");
    return app;
  }

  static Path corpus(String name) throws IOException {
    Process process = new ProcessBuilder(ROOT.resolve("scripts/corpus").toString(), name).start();
    return Path.of(new String(process.getInputStream().readAllBytes()).strip());
  }

  void replace(String file, String old, String text) throws IOException {
    write(file, read(file).replace(old, text));
  }

  void append(String file, String line) throws IOException {
    Files.writeString(folder.resolve(file), line + "\n", StandardOpenOption.APPEND);
  }

  Path write(String file, String text) throws IOException {
    Files.createDirectories(folder.resolve(file).getParent());
    return Files.writeString(folder.resolve(file), text);
  }

  String read(String file) throws IOException {
    return Files.readString(folder.resolve(file));
  }

  void configure(String groovy) throws IOException {
    write("more.gradle", groovy + "\next.applied = true"); // Gradle takes no note of an empty script
  }

  Path add(String file, String corpusName) throws IOException {
    Files.createDirectories(folder.resolve(file).getParent());
    return Files.copy(corpus(corpusName), folder.resolve(file));
  }

  byte[] member(String archive, String name) throws IOException {
    try (ZipFile zip = new ZipFile(folder.resolve(archive).toFile())) {
      return zip.getInputStream(zip.getEntry(name)).readAllBytes();
    }
  }

  GradleRunner gradle(String... arguments) {
    List<String> words = new ArrayList<>(List.of("-Ptare.executable=" + ROOT.resolve("build/tare"),
        "-PandroidPlugin=" + System.getProperty("androidPlugin")));
    words.addAll(List.of(arguments));
    return GradleRunner.create()
        .withProjectDir(folder.toFile())
        .withTestKitDir(new File(System.getProperty("gradleHome")))
        .withArguments(words);
  }
}
