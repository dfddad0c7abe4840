#pragma once

#include "printable.hpp"
#include "report.hpp"

#include <pugixml.hpp>

#include <initializer_list>
#include <sstream>
#include <string>
#include <utility>

namespace assoc::kit {

/// Appends an element. Its text and attribute values stay text, whatever they hold.
inline pugi::xml_node
element(pugi::xml_node parent, const char *tag, std::string_view text = {},
        std::initializer_list<std::pair<const char *, std::string>> attributes = {}) {
  pugi::xml_node node = parent.append_child(tag);
  for (const auto &[name, value] : attributes) {
    node.append_attribute(name) = printable(value).c_str();
  }
  if (!text.empty()) {
    node.text() = printable(text).c_str();
  }
  return node;
}

inline std::string markup_text(const pugi::xml_document &document, unsigned flags) {
  std::ostringstream out;
  document.save(out, "  ", flags);
  return out.str();
}

} // namespace assoc::kit
