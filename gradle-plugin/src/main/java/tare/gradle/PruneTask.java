package tare.gradle;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Set;
import javax.inject.Inject;
import org.gradle.api.GradleException;
import org.gradle.api.file.ArchiveOperations;
import org.gradle.api.file.ConfigurableFileCollection;
import org.gradle.api.file.Directory;
import org.gradle.api.file.DirectoryProperty;
import org.gradle.api.file.RegularFile;
import org.gradle.api.file.RegularFileProperty;
import org.gradle.api.provider.ListProperty;
import org.gradle.api.provider.Property;
import org.gradle.api.provider.SetProperty;
import org.gradle.api.tasks.CacheableTask;
import org.gradle.api.tasks.Classpath;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.InputFile;
import org.gradle.api.tasks.InputFiles;
import org.gradle.api.tasks.Optional;
import org.gradle.api.tasks.OutputDirectory;
import org.gradle.api.tasks.PathSensitive;
import org.gradle.api.tasks.PathSensitivity;
import org.gradle.api.tasks.TaskAction;

/** Prunes a variant's native libraries, after they are merged and before they are packed. */
@CacheableTask
public abstract class PruneTask extends TareTask {
  private static final String WAYS_ON = "In a build file, those flags are settings of tare { }:\n"
      + "  --model FILE   models.from(\"FILE\")\n"
      + "  --all-models   allModels = true\n"
      + "  --device       device = \"\"\n"
      + "  --no-verify    verify = false\n"
      + "  any other      pruneArguments = listOf(\"--abi=arm64-v8a\")";

  /** It holds lib/ABI/. */
  @InputFiles @PathSensitive(PathSensitivity.RELATIVE) public abstract DirectoryProperty getLibraries();

  @InputFile @PathSensitive(PathSensitivity.NONE) public abstract RegularFileProperty getManifest();

  /** Folders: the variant's own, and those of its asset packs and features. */
  @InputFiles @PathSensitive(PathSensitivity.RELATIVE) public abstract ConfigurableFileCollection getAssets();

  /** Folders like res/, of which only raw/ can hold a model. */
  @InputFiles
  @PathSensitive(PathSensitivity.RELATIVE)
  public abstract ConfigurableFileCollection getResources();

  @InputFiles
  @PathSensitive(PathSensitivity.RELATIVE)
  public abstract ConfigurableFileCollection getJavaResources();

  @Classpath public abstract ListProperty<RegularFile> getJars();

  @Classpath public abstract ListProperty<Directory> getClassFolders();

  /** Those that are packed; empty for all. */
  @Input public abstract SetProperty<String> getAbis();

  @Input public abstract ListProperty<String> getDrop();

  @Input public abstract Property<Boolean> getVerify();

  @Input @Optional public abstract Property<String> getDevice();

  @Input public abstract ListProperty<String> getArguments();

  @OutputDirectory public abstract DirectoryProperty getPrunedLibraries();

  @Inject protected abstract ArchiveOperations getArchives();

  @TaskAction
  public void prune() throws IOException {
    checkProgram();
    File draft = new File(getTemporaryDir(), "app.apk");
    File pruned = new File(getTemporaryDir(), "pruned.apk");
    try {
      getFiles().delete(old -> old.delete(pruned));
      writeDraft(draft);
      Answer answer = run(getTemporaryDir(), arguments(draft, pruned));
      // One flavor may have no runtime, where another has.
      boolean hasNoRuntime = answer.exitCode() == 1 && answer.err().contains(" library was found");
      if (answer.exitCode() != 0 && !hasNoRuntime)
        throw new GradleException("The libraries were not pruned:\n" + answer.err() + WAYS_ON);
      getFiles().sync(copy -> copy.from(getLibraries()).into(getPrunedLibraries()));
      if (!hasNoRuntime)
        getFiles().copy(
            copy -> copy.from(getArchives().zipTree(pruned)).include("lib/**").into(getPrunedLibraries()));
      report(answer, hasNoRuntime);
    } finally {
      getFiles().delete(large -> large.delete(draft, pruned));
    }
  }

  private void writeDraft(File file) throws IOException {
    Set<String> abis = getAbis().get();
    try (DraftApk draft = new DraftApk(file)) {
      draft.add("AndroidManifest.xml", getManifest().get().getAsFile().toPath());
      draft.addTree("", getLibraries().get().getAsFile(),
          name -> abis.isEmpty() || abis.stream().anyMatch(abi -> name.startsWith("lib/" + abi + "/")));
      for (File folder : getAssets()) draft.addTree("assets/", folder, name -> true);
      for (File folder : getResources()) draft.addTree("res/", folder, name -> name.startsWith("raw"));
      for (File folder : getJavaResources()) draft.addTree("resources/", folder, name -> true);
      for (Directory folder : getClassFolders().get())
        draft.addTree("classes/", folder.getAsFile(), name -> true);
      for (RegularFile jar : getJars().get())
        draft.add("libs/" + jar.getAsFile().getName(), jar.getAsFile().toPath());
    }
  }

  private List<String> arguments(File draft, File pruned) {
    List<String> words = command("prune", draft.getName());
    words.add("--output=" + pruned.getName());
    for (String part : getDrop().get()) words.add("--drop=" + part);
    if (!getVerify().get())
      words.add("--no-verify");
    if (getVerify().get() && getDevice().isPresent())
      words.add(getDevice().get().isEmpty() ? "--device" : "--device=" + getDevice().get());
    words.addAll(getArguments().get());
    return words;
  }

  /** The sizes of the draft, which tare prints first, are not the app's. */
  private void report(Answer answer, boolean hasNoRuntime) throws IOException {
    String text = hasNoRuntime ? "There is no ML runtime to prune.\n"
                               : answer.out().substring(answer.out().indexOf("  library"));
    for (String line : answer.err().lines().filter(each -> each.startsWith("tare: warning")).toList())
      text += line + "\n";
    Files.writeString(getReports().get().file("prune.txt").getAsFile().toPath(), text);
    getLogger().lifecycle("tare:\n{}", text);
  }
}
