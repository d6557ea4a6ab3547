#include "analyzer/output/output.h"

#include "analyzer/support/error.h"
#include "analyzer/support/mapped_file.h"
#include "tests/unit/catch.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

std::string text_of(const fs::path& path) {
  return std::string(as_text(map_file(path).bytes));
}

TEST_CASE("an output that is not committed leaves nothing behind") {
  const TemporaryDirectory temporary;
  {
    const OutputDirectory folder(temporary.path() / "new/folder");
    folder.write("a/b", as_bytes("text"));
  }
  CHECK(fs::is_empty(temporary.path()));
}

TEST_CASE("an output never replaces an input, under any of its names") {
  const TemporaryDirectory temporary;
  const fs::path input = temporary.path() / "in/app.apk";
  write_file(input, "original");
  fs::create_symlink(input, temporary.path() / "link");
  CHECK_THROWS_AS(refuse_to_overwrite(input, {input}), Error);
  CHECK_THROWS_AS(refuse_to_overwrite(temporary.path() / "link", {input}), Error);
  CHECK_THROWS_AS(OutputDirectory(temporary.path() / "in/", {input}), Error);
  CHECK_THROWS_AS(OutputDirectory(temporary.path() / "in/out", {input.parent_path()}), Error);
  CHECK(text_of(input) == "original");
}

TEST_CASE("a file that is written anew stays as private as it was") {
  const TemporaryDirectory temporary;
  const fs::path file = temporary.path() / "report";
  const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  write_file(file, "first");
  fs::permissions(file, owner_only);
  write_file(file, "second");
  CHECK(text_of(file) == "second");
  CHECK(fs::status(file).permissions() == owner_only);
}

TEST_CASE("an output folder replaces its earlier self, but not a user's files") {
  const TemporaryDirectory temporary;
  const fs::path destination = temporary.path() / "out";
  for (const char* name : {"first", "second"}) {
    OutputDirectory folder(destination);
    folder.write(name, as_bytes(name));
    CHECK_THROWS_AS(folder.write("../escaped", {}), Error);
    folder.commit();
  }
  CHECK_FALSE(fs::exists(destination / "first"));
  CHECK(text_of(destination / "second") == "second");

  write_file(destination / "notes.txt", "mine");
  CHECK_THROWS_AS(OutputDirectory(destination), Error);
  CHECK_THROWS_AS(OutputDirectory(temporary.path()), Error);
}

TEST_CASE("built libraries replace neither a recipe, nor libraries that were changed since") {
  const TemporaryDirectory temporary;
  for (const auto& [name, kind] :
       {std::pair("recipe.json", FolderKind::recipe), std::pair("liba.so", FolderKind::libraries)}) {
    OutputDirectory folder(temporary.path() / name, {}, kind);
    folder.write(name, as_bytes("as written"));
    folder.commit();
  }
  CHECK_THROWS_AS(OutputDirectory(temporary.path() / "recipe.json"), Error);
  CHECK_NOTHROW(OutputDirectory(temporary.path() / "liba.so"));
  write_file(temporary.path() / "liba.so/liba.so", "stripped");
  CHECK_THROWS_AS(OutputDirectory(temporary.path() / "liba.so"), Error);
}

}  // namespace
}  // namespace tare
