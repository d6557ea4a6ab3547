package tare.gradle;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.gradle.api.GradleException;
import org.gradle.api.file.DirectoryProperty;
import org.gradle.api.file.RegularFileProperty;
import org.gradle.api.provider.ListProperty;
import org.gradle.api.tasks.CacheableTask;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.InputDirectory;
import org.gradle.api.tasks.InputFile;
import org.gradle.api.tasks.Optional;
import org.gradle.api.tasks.PathSensitive;
import org.gradle.api.tasks.PathSensitivity;
import org.gradle.api.tasks.TaskAction;

/** Audits a variant's APKs, or its bundle. */
@CacheableTask
public abstract class AuditTask extends TareTask {
  @InputDirectory
  @Optional
  @PathSensitive(PathSensitivity.RELATIVE)
  public abstract DirectoryProperty getApks();

  @InputFile
  @Optional
  @PathSensitive(PathSensitivity.NAME_ONLY)
  public abstract RegularFileProperty getBundle();

  @InputFile
  @Optional
  @PathSensitive(PathSensitivity.NONE)
  public abstract RegularFileProperty getBudgetFile();

  @InputFile
  @Optional
  @PathSensitive(PathSensitivity.NAME_ONLY)
  public abstract RegularFileProperty getBaseline();

  @Input public abstract ListProperty<String> getBudgets();

  @Input public abstract ListProperty<String> getSuppress();

  @TaskAction
  public void audit() throws IOException {
    checkProgram();
    Path reports = getReports().get().getAsFile().toPath();
    getFiles().delete(old -> old.delete(reports));
    Files.createDirectories(reports);
    Set<File> packages = getBundle().isPresent()
        ? Set.of(getBundle().get().getAsFile())
        : getApks().getAsFileTree().matching(files -> files.include("*.apk")).getFiles();
    List<String> failures = new ArrayList<>();
    for (File file : packages) {
      Path page = reports.resolve(file.getName() + ".html");
      Answer text = run(file.getParentFile(), arguments(file, "--html=" + page));
      Answer json = run(file.getParentFile(), arguments(file, "--format=json"));
      Files.writeString(reports.resolve(file.getName() + ".json"), json.out());
      Files.writeString(reports.resolve(file.getName() + ".txt"), text.out());
      String link = Files.exists(page) ? "See " + page.toUri() : "";
      if (text.exitCode() != 0) {
        failures.add(file.getName() + " failed its audit:\n" + text.out() + text.err() + link);
      } else {
        getLogger().lifecycle(
            "tare: {}: {} {}", file.getName(), text.out().lines().findFirst().orElse(""), link);
      }
    }
    if (!failures.isEmpty())
      throw new GradleException(String.join("\n", failures));
  }

  private List<String> arguments(File file, String format) {
    List<String> words = command("audit", file.getName());
    for (String budget : getBudgets().get()) words.add("--budget=" + budget);
    for (String rule : getSuppress().get()) words.add("--suppress=" + rule);
    if (getBudgetFile().isPresent())
      words.add("--budget-file=" + getBudgetFile().get());
    if (getBaseline().isPresent())
      words.add("--baseline=" + getBaseline().get());
    words.add(format);
    return words;
  }
}
