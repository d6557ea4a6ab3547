package tare.gradle;

import com.android.build.api.artifact.Artifact;
import com.android.build.api.artifact.InAndOutDirectoryOperationRequest;
import com.android.build.api.artifact.ScopedArtifact;
import com.android.build.api.artifact.SingleArtifact;
import com.android.build.api.dsl.ApplicationExtension;
import com.android.build.api.variant.ApplicationAndroidComponentsExtension;
import com.android.build.api.variant.ApplicationVariant;
import com.android.build.api.variant.ScopedArtifacts;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import org.gradle.api.Action;
import org.gradle.api.Project;
import org.gradle.api.artifacts.type.ArtifactTypeDefinition;
import org.gradle.api.file.Directory;
import org.gradle.api.file.FileCollection;
import org.gradle.api.tasks.TaskProvider;

/** Joins the tasks to each variant of the Android plugin. */
final class AppWiring {
  private final Project project;
  private final TareExtension settings;
  private ApplicationExtension android;

  AppWiring(Project project, TareExtension settings) {
    this.project = project;
    this.settings = settings;
  }

  void connect() {
    var components = project.getExtensions().getByType(ApplicationAndroidComponentsExtension.class);
    components.finalizeDsl((Action<ApplicationExtension>) finished -> android = finished);
    components.onVariants(components.selector().all(), (Action<ApplicationVariant>) variant -> {
      if (variant.getDebuggable() && !settings.getDebug().get())
        return;
      variant.getArtifacts()
          .use(registerAudit(variant, "Apk"))
          .wiredWith(AuditTask::getApks)
          .toListenTo(SingleArtifact.APK.INSTANCE);
      variant.getArtifacts()
          .use(registerAudit(variant, "Bundle"))
          .wiredWith(AuditTask::getBundle)
          .toListenTo(SingleArtifact.BUNDLE.INSTANCE);
      if (settings.getPrune().get())
        addPruning(variant);
    });
  }

  private void describe(TareTask task, String description, ApplicationVariant variant, String reports) {
    task.setGroup("verification");
    task.setDescription(description);
    task.getReports().set(
        project.getLayout().getBuildDirectory().dir("reports/tare/" + variant.getName() + "/" + reports));
  }

  private TaskProvider<AuditTask> registerAudit(ApplicationVariant variant, String kind) {
    return project.getTasks().register(variant.computeTaskName("tareAudit", kind), AuditTask.class, task -> {
      describe(task, "Checks that the packed app will run, and what it could save.", variant,
          kind.toLowerCase(Locale.ROOT));
      task.getBudgets().set(settings.getBudgets());
      task.getBudgetFile().set(settings.getBudgetFile());
      task.getBaseline().set(settings.getBaseline());
      task.getSuppress().set(settings.getSuppress());
    });
  }

  private void addPruning(ApplicationVariant variant) {
    var artifacts = variant.getArtifacts();
    TaskProvider<PruneTask> pruning = project.getTasks().register(
        variant.computeTaskName("tarePrune", "NativeLibs"), PruneTask.class, task -> {
          describe(task, "Removes the ML kernels that the app's models do not use.", variant, "prune");
          task.getManifest().set(artifacts.get(SingleArtifact.MERGED_MANIFEST.INSTANCE));
          task.getAssets().from(
              artifacts.get(SingleArtifact.ASSETS.INSTANCE), foldersOfOtherModules("assets"));
          task.getResources().from(variant.getSources().getRes().getAll(),
              dependencies(variant, "android-res"), foldersOfOtherModules("res"));
          task.getJavaResources().from(variant.getSources().getResources().getAll());
          task.getAbis().set(packedAbis(variant));
          task.getDrop().set(settings.getDrop());
          task.getVerify().set(settings.getVerify());
          task.getDevice().set(settings.getDevice());
          task.getArguments().set(settings.getPruneArguments());
        });
    artifacts.forScope(ScopedArtifacts.Scope.ALL)
        .use(pruning)
        .toGet(ScopedArtifact.CLASSES.INSTANCE, PruneTask::getJars, PruneTask::getClassFolders);
    transform(
        artifacts.use(pruning).wiredWithDirectories(PruneTask::getLibraries, PruneTask::getPrunedLibraries),
        SingleArtifact.MERGED_NATIVE_LIBS.INSTANCE);
  }

  /**
   * The Android plugin transforms this artifact like any other, though its type does not say so. No other
   * step sees the libraries of both the dependencies and jniLibs. Were the transform ever ignored, they would
   * only stay whole.
   */
  @SuppressWarnings("unchecked")
  private static <T extends Artifact.Single<Directory> & Artifact.Transformable> void transform(
      InAndOutDirectoryOperationRequest<?> request, Artifact.Single<Directory> artifact) {
    request.toTransform((T) artifact);
  }

  private static FileCollection dependencies(ApplicationVariant variant, String type) {
    return variant.getRuntimeConfiguration()
        .getIncoming()
        .artifactView(
            view -> view.getAttributes().attribute(ArtifactTypeDefinition.ARTIFACT_TYPE_ATTRIBUTE, type))
        .getFiles();
  }

  /** Asset packs and features are built after the app, and so offer it nothing but their sources. */
  private List<File> foldersOfOtherModules(String name) {
    Set<String> modules = new TreeSet<>(android.getAssetPacks());
    modules.addAll(android.getDynamicFeatures());
    List<File> folders = new ArrayList<>();
    for (String module : modules) {
      File[] sourceSets = new File(project.project(module).getProjectDir(), "src")
                              .listFiles(each -> !each.getName().matches("(test|androidTest).*"));
      for (File sourceSet : sourceSets == null ? new File[0] : sourceSets)
        folders.add(new File(sourceSet, name));
    }
    folders.sort(null);
    return folders;
  }

  private Set<String> packedAbis(ApplicationVariant variant) {
    Set<String> abis = new TreeSet<>(android.getDefaultConfig().getNdk().getAbiFilters());
    abis.addAll(android.getBuildTypes().getByName(variant.getBuildType()).getNdk().getAbiFilters());
    for (var flavor : variant.getProductFlavors())
      abis.addAll(android.getProductFlavors().getByName(flavor.getSecond()).getNdk().getAbiFilters());
    return abis;
  }
}
