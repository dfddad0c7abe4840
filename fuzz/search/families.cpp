#include "families.hpp"

#include "parse.hpp"
#include "pattern.hpp"

namespace assoc::kit {

TraceTexts keep_possible(TraceTexts texts, Capabilities capabilities) {
  std::erase_if(texts, [&](const std::string &text) {
    return !capabilities.has_all(parse_trace("", text).needs());
  });
  return texts;
}

void add_expanded(TraceTexts &texts, std::string_view pattern, std::string_view policies) {
  for (const std::string &policy : expand(policies)) {
    for (const std::string &text : expand(pattern)) {
      texts.push_back(replaced(text, "$P", policy));
    }
  }
}

} // namespace assoc::kit
