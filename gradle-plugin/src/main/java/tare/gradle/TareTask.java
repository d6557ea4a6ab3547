package tare.gradle;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import javax.inject.Inject;
import org.gradle.api.DefaultTask;
import org.gradle.api.GradleException;
import org.gradle.api.file.ConfigurableFileCollection;
import org.gradle.api.file.DirectoryProperty;
import org.gradle.api.file.FileSystemOperations;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.InputFiles;
import org.gradle.api.tasks.OutputDirectory;
import org.gradle.api.tasks.PathSensitive;
import org.gradle.api.tasks.PathSensitivity;
import org.gradle.process.ExecOperations;
import org.gradle.work.DisableCachingByDefault;

/** A task that runs the program. */
@DisableCachingByDefault(because = "each kind of task says so itself")
public abstract class TareTask extends DefaultTask {
  protected record Answer(int exitCode, String out, String err) {}

  /** One file, which need not exist: {@link #checkProgram} has the message for that. */
  @InputFiles @PathSensitive(PathSensitivity.NONE) public abstract ConfigurableFileCollection getProgram();

  @InputFiles @PathSensitive(PathSensitivity.RELATIVE) public abstract ConfigurableFileCollection getModels();

  @Input public abstract Property<Boolean> getAllModels();

  @OutputDirectory public abstract DirectoryProperty getReports();

  @Inject protected abstract ExecOperations getExec();

  @Inject protected abstract FileSystemOperations getFiles();

  protected void checkProgram() throws IOException {
    Properties own = new Properties();
    try (InputStream stream = TareTask.class.getResourceAsStream("tare.properties")) {
      own.load(stream);
    }
    String wanted = own.getProperty("version");
    String remedy =
        "Put tare " + wanted + " on the PATH, or give its path as tare.executable in gradle.properties.";
    File program = getProgram().getSingleFile();
    if (!program.isFile() || !program.canExecute())
      throw new GradleException("There is no program " + program + ". " + remedy);
    String found = run(getTemporaryDir(), List.of("--version")).out().strip();
    if (!found.startsWith("tare " + wanted.substring(0, wanted.lastIndexOf('.') + 1)))
      throw new GradleException(
          program + " says that it is \"" + found + "\", which this plugin cannot drive. " + remedy);
  }

  /** The command, and what it must know of the models. */
  protected List<String> command(String name, String input) {
    List<String> words = new ArrayList<>(List.of(name, input));
    for (File model : getModels()) words.add("--model=" + model);
    if (getAllModels().get())
      words.add("--all-models");
    return words;
  }

  protected Answer run(File folder, List<String> arguments) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    int exitCode = getExec()
                       .exec(process -> {
                         process.executable(getProgram().getSingleFile());
                         process.args(arguments);
                         process.workingDir(folder);
                         process.setStandardOutput(out);
                         process.setErrorOutput(err);
                         process.setIgnoreExitValue(true);
                       })
                       .getExitValue();
    return new Answer(exitCode, out.toString(StandardCharsets.UTF_8), err.toString(StandardCharsets.UTF_8));
  }
}
