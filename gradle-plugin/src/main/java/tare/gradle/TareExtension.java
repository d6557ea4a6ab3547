package tare.gradle;

import org.gradle.api.file.ConfigurableFileCollection;
import org.gradle.api.file.RegularFileProperty;
import org.gradle.api.provider.ListProperty;
import org.gradle.api.provider.Property;

/** The {@code tare} block of a build file. docs/gradle.md explains each setting. */
public interface TareExtension {
  Property<Boolean> getPrune();

  /** Whether debuggable variants are audited and pruned too. */
  Property<Boolean> getDebug();

  /** Those that the app runs and does not package. */
  ConfigurableFileCollection getModels();

  Property<Boolean> getAllModels();

  ListProperty<String> getDrop();

  Property<Boolean> getVerify();

  /** The serial of a device to verify on, or "" for the only one. */
  Property<String> getDevice();

  ListProperty<String> getPruneArguments();

  ListProperty<String> getBudgets();

  RegularFileProperty getBudgetFile();

  RegularFileProperty getBaseline();

  ListProperty<String> getSuppress();

  /** The program's path, or its name on the PATH. */
  Property<String> getExecutable();
}
