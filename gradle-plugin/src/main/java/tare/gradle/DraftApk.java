package tare.gradle;

import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/**
 * What the app is about to be packed from, as one archive. tare takes it for the whole app, and so looks in
 * it for models and for signs of more, as it would in the APK.
 */
final class DraftApk implements Closeable {
  private final ZipOutputStream zip;
  private final Set<String> names = new HashSet<>();

  DraftApk(File file) throws IOException {
    zip = new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(file.toPath())));
    zip.setLevel(Deflater.NO_COMPRESSION);
  }

  /** A name that is taken gets a folder of its own, since either file may be the one that ships. */
  void add(String name, Path file) throws IOException {
    int last = name.lastIndexOf('/') + 1;
    ZipEntry entry = new ZipEntry(
        names.add(name) ? name : name.substring(0, last) + names.size() + "/" + name.substring(last));
    names.add(entry.getName());
    entry.setTime(0); // the same files make the same archive, which tare's cache then knows
    zip.putNextEntry(entry);
    Files.copy(file, zip);
  }

  /** The files under a folder, if it exists, whose paths from there pass the test. */
  void addTree(String prefix, File folder, Predicate<String> isWanted) throws IOException {
    if (!folder.isDirectory())
      return;
    Path root = folder.toPath();
    try (Stream<Path> files = Files.walk(root, FileVisitOption.FOLLOW_LINKS)) {
      for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
        String name = root.relativize(file).toString().replace(File.separatorChar, '/');
        if (isWanted.test(name))
          add(prefix + name, file);
      }
    }
  }

  @Override
  public void close() throws IOException {
    zip.close();
  }
}
