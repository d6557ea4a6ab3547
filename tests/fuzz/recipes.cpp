#include "advisor/recipe/recipe_json.h"
#include "tests/fuzz/fuzz.h"

void tare::fuzz(Bytes input) {
  const std::string written = recipe_to_json(recipe_from_json(as_text(input)));
  require(recipe_to_json(recipe_from_json(written)) == written);
}
