#include "internal.hpp"

#include <map>

namespace assoc::runtime {

Selector selector(std::string_view name) {
  struct Table {
    std::mutex lock;
    std::map<std::string, SelectorData, std::less<>> by_name;
  };
  Table &table = forever<Table>();
  const std::scoped_lock guard(table.lock);
  auto found = table.by_name.find(name);
  if (found == table.by_name.end()) {
    found =
        table.by_name.emplace(name, SelectorData{std::string(name), table.by_name.size()}).first;
  }
  return &found->second;
}

} // namespace assoc::runtime
