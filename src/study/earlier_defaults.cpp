#include "reprise/study/earlier_defaults.h"

#include "study/layout.h"

namespace reprise::study {

std::string resolve_with_defaults(const Source& source, const std::string& defaults) {
  Value document = parse_document(source);
  for (const Value& given : parse_document({source.file, defaults, {}}).items) {
    if (given.key == "transfer" && document.find("transfer") == nullptr) continue;
    const auto fill = [&](Value& table) {
      if (table.find("extends") != nullptr) return;
      for (const Value& value : given.items) {
        if (table.find(value.key) == nullptr) table.assign({value.key}, value);
      }
    };
    Value& section = document.item(given.key, document.place);
    if (given.key == "problem" || section.is(Value::Kind::list)) {
      for (Value& table : section.items) fill(table);
    } else {
      fill(section);
    }
  }
  fill_defaults(document);
  return to_document(document);
}

}  // namespace reprise::study
