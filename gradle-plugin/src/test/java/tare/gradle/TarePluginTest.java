package tare.gradle;

import static org.gradle.testkit.runner.TaskOutcome.FROM_CACHE;
import static org.gradle.testkit.runner.TaskOutcome.SUCCESS;
import static org.gradle.testkit.runner.TaskOutcome.UP_TO_DATE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static tare.gradle.SampleApp.APK;
import static tare.gradle.SampleApp.BUNDLE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Random;
import org.gradle.testkit.runner.BuildResult;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/** The real Android plugin builds the sample. The tests share one copy, since its first build is slow. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class TarePluginTest {
  private static final String PRUNE = ":tarePruneReleaseNativeLibs";
  private static final String AUDIT = ":tareAuditReleaseApk";
  private static final String LIBRARY = "lib/x86_64/libtensorflowlite_jni.so";
  private static final String PRUNE_REPORT = "build/reports/tare/release/prune/prune.txt";

  private static SampleApp app;
  private static byte[] original;

  @BeforeAll
  static void buildOnce(@TempDir Path folder) throws IOException {
    app = SampleApp.copyTo(folder.resolve("my app"));
    original = app.member(SampleApp.corpus("tflite-2.16.1.aar").toString(), LIBRARY.replace("lib/", "jni/"));
    app.gradle("assembleRelease", "bundleRelease").build();
  }

  @AfterEach
  void forgetSettings() throws IOException {
    app.configure("");
  }

  private static void assertSays(String wanted, String text) { assertTrue(text.contains(wanted), text); }

  @Test
  @Order(1)
  void theApkAndTheBundleHoldPrunedLibrariesAndHaveReports() throws IOException {
    byte[] pruned = app.member(APK, LIBRARY);
    assertTrue(pruned.length < original.length / 2);
    assertArrayEquals(pruned, app.member(BUNDLE, "base/" + LIBRARY));
    assertEquals(
        2, app.read(PRUNE_REPORT).lines().filter(line -> line.contains("identical on 1 model")).count());
    assertSays("Through JNI", app.read(PRUNE_REPORT));
    assertSays("<html", app.read("build/reports/tare/release/apk/faces-release.apk.html"));
    assertSays("org.example.faces", app.read("build/reports/tare/release/bundle/faces-release.aab.json"));
    // tests/e2e/test_bundletool.py reads it.
    Files.copy(app.folder().resolve(BUNDLE), SampleApp.ROOT.resolve("build/gradle-app.aab"),
        StandardCopyOption.REPLACE_EXISTING);
  }

  @Test
  @Order(2)
  void aBuildWithNoChangeDoesNoWork() throws IOException {
    BuildResult again = app.gradle("assembleRelease", "bundleRelease").build();
    assertSays("Reusing configuration cache", again.getOutput());
    for (String task : List.of(PRUNE, AUDIT, ":tareAuditReleaseBundle"))
      assertEquals(UP_TO_DATE, again.task(task).getOutcome());
    Files.delete(app.folder().resolve(PRUNE_REPORT));
    assertEquals(FROM_CACHE, app.gradle("assembleRelease", "bundleRelease").build().task(PRUNE).getOutcome());
  }

  @Test
  void aNewModelChangesTheLibrary() throws IOException {
    app.gradle("assembleRelease").build();
    int before = app.member(APK, LIBRARY).length;
    Path model = app.add("src/main/res/raw/hand.tflite", "hand_landmark_lite.tflite");
    try {
      assertEquals(SUCCESS, app.gradle("assembleRelease").build().task(PRUNE).getOutcome());
      assertTrue(app.member(APK, LIBRARY).length > before);
      assertSays("identical on 2 models", app.read(PRUNE_REPORT));
    } finally {
      Files.delete(model);
    }
  }

  @Test
  void theModelsOfAnAssetPackAndOfTheSettingsCount() throws IOException {
    String settings = app.read("settings.gradle.kts");
    app.append("settings.gradle.kts", "include(\":pack\")");
    app.write("pack/build.gradle",
        "apply plugin: 'com.android.asset-pack'\nassetPack { packName = 'pack'; dynamicDelivery { "
            + "deliveryType = 'install-time' } }");
    app.add("pack/src/main/assets/selfie.tflite", "selfie_segmentation.tflite");
    app.add("later/sparse.tflite", "face_detection_full_range_sparse.tflite");
    app.configure("android.assetPacks += ':pack'\ntare { models.from('later'); verify = false }");
    try {
      app.gradle("assembleRelease", "bundleRelease").build();
      assertSays("selfie.tflite", app.read("build/reports/tare/release/bundle/faces-release.aab.json"));
      assertSays("sparse.tflite", app.read("build/reports/tare/release/bundle/faces-release.aab.json"));
    } finally {
      app.write("settings.gradle.kts", settings);
    }
  }

  @Test
  void aSignOfAnotherModelStopsTheBuild() throws IOException {
    byte[] sealed = new byte[300_000];
    new Random(1).nextBytes(sealed);
    Path model = Files.write(app.folder().resolve("src/main/assets/model.enc"), sealed);
    try {
      String output = app.gradle("assembleRelease").buildAndFail().getOutput();
      assertSays("model.enc", output);
      assertSays("allModels = true", output);
      app.configure("tare.allModels = true");
      app.gradle("assembleRelease").build();
    } finally {
      Files.delete(model);
    }
  }

  @Test
  void errorsAndBudgetsFailTheBuild() throws IOException {
    // As published, this runtime is not linked for 16 KB pages.
    app.configure("tare.prune = false");
    assertSays("16 KB", app.gradle("assembleRelease").buildAndFail().getOutput());
    assertArrayEquals(original, app.member(APK, LIBRARY));
    app.configure("tare.budgets = ['download=100KB']");
    assertSays("Over budget", app.gradle("assembleRelease").buildAndFail().getOutput());
  }

  @Test
  void debugBuildsAreLeftAloneUnlessAsked() throws IOException {
    assertFalse(app.gradle("assembleDebug", "--dry-run").build().getOutput().contains(":tare"));
    app.configure("tare.debug = true");
    assertSays(":tarePruneDebugNativeLibs", app.gradle("assembleDebug", "--dry-run").build().getOutput());
  }

  @Test
  void aMissingOrMismatchedProgramIsNamed() throws IOException {
    assertSays(
        "There is no program", app.gradle(PRUNE, "-Ptare.executable=absent/tare").buildAndFail().getOutput());
    assertTrue(app.write("old/tare", "#!/bin/sh\necho tare 0.1.0\n").toFile().setExecutable(true));
    assertSays("\"tare 0.1.0\", which this plugin cannot drive",
        app.gradle(PRUNE, "-Ptare.executable=old/tare").buildAndFail().getOutput());
  }
}
