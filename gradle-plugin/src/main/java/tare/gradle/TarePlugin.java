package tare.gradle;

import java.io.File;
import org.gradle.api.GradleException;
import org.gradle.api.Plugin;
import org.gradle.api.Project;
import org.gradle.api.provider.Provider;
import org.gradle.api.provider.ProviderFactory;

/** Audits an app's releases, and prunes their ML runtimes if asked. */
public class TarePlugin implements Plugin<Project> {
  private static final String ANDROID_APP = "com.android.application";

  @Override
  public void apply(Project project) {
    TareExtension settings = project.getExtensions().create("tare", TareExtension.class);
    settings.getPrune().convention(false);
    settings.getDebug().convention(false);
    settings.getAllModels().convention(false);
    settings.getVerify().convention(true);
    ProviderFactory providers = project.getProviders();
    settings.getDevice().convention(providers.gradleProperty("tare.device"));
    settings.getExecutable().convention(providers.gradleProperty("tare.executable").orElse("tare"));

    File folder = project.getProjectDir();
    Provider<File> program = settings.getExecutable().zip(
        providers.environmentVariable("PATH").orElse(""), (name, path) -> findProgram(name, path, folder));
    project.getTasks().withType(TareTask.class).configureEach(task -> {
      task.getProgram().from(program);
      task.getModels().from(settings.getModels());
      task.getAllModels().set(settings.getAllModels());
    });
    // Until then, the Android plugin's classes may be absent.
    project.getPluginManager().withPlugin(ANDROID_APP, android -> new AppWiring(project, settings).connect());
    project.afterEvaluate(evaluated -> {
      if (!evaluated.getPluginManager().hasPlugin(ANDROID_APP))
        throw new GradleException("tare.android belongs in the app's module, beside " + ANDROID_APP
            + ": only that sees all the models.");
    });
  }

  private static File findProgram(String name, String searchPath, File projectFolder) {
    for (String folder :
        new File(name).getParent() == null ? searchPath.split(File.pathSeparator) : new String[0]) {
      for (String ending : new String[] {"", ".exe"}) {
        File file = new File(folder, name + ending);
        if (file.isFile())
          return file.getAbsoluteFile();
      }
    }
    return projectFolder.toPath().resolve(name).toFile();
  }
}
