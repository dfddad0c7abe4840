#include "families.hpp"

#include <fmt/format.h>

namespace assoc::kit {
namespace {

void add_pair_of_keys(TraceTexts &texts, std::string_view first, std::string_view second) {
  add_expanded(texts,
               fmt::format("new o; new v; new w; (|[12 set o k# v assign]) set o {0} v $P; "
                           "get o {1}; set o {1} w $P; release v; release w; get o {0}; get o {1}; "
                           "(set o {0} nil|remove o|list o); get o {0}; get o {1}",
                           first, second),
               "retain-nonatomic");
}

void add_policy(TraceTexts &texts, Policy number) {
  add_expanded(texts,
               "new o; new v; new w; set o k w retain-nonatomic; release w; "
               "(set o k v $P|set o k nil $P|cas o k w v $P|create o k2 v $P); "
               "release v; get o k; remove o",
               std::to_string(number));
}

} // namespace

TraceTexts value_traces(Capabilities capabilities) {
  constexpr std::uint64_t usual_key = 0x12345670;
  TraceTexts texts;
  for (unsigned place = 0; place < 64; ++place) {
    const std::uint64_t bit = std::uint64_t{1} << place;
    add_pair_of_keys(texts, std::to_string(usual_key), std::to_string(usual_key ^ bit));
    add_pair_of_keys(texts, std::to_string(bit), std::to_string((2 * bit) - 1));
    for (const PolicyName &known : policy_names) {
      add_policy(texts, known.number ^ bit);
      add_policy(texts, known.number | -bit); // As a narrower number would be extended.
    }
    add_pair_of_keys(texts, std::to_string(usual_key | bit), std::to_string(usual_key | -bit));
  }
  // A hash may ignore the bits in which evenly spaced keys differ.
  for (const char *key : {"#", "0x#0", "0x#000", "0x#00000", "0x#00000000", "0x#0000000000000"}) {
    add_expanded(texts,
                 fmt::format("new o; [70 new v#] [70 set o {0} v# $P] [70 get o {0}] "
                             "[35 set o {0} nil] [70 get o {0}]",
                             key),
                 "retain-nonatomic");
  }
  for (const char *key : {"&o", "&v", "&w", "0", "-1", "-2", "-8", "-16", "-4096", "-8192"}) {
    add_pair_of_keys(texts, key, "k");
    add_pair_of_keys(texts, "&v", key);
  }
  for (const char *call : {"set o k v $P", "set o k nil $P", "set o k o $P", "set o k2 v $P",
                           "get o k", "get o k2", "remove o", "cas o k v v $P", "create o k v $P",
                           "create o k2 v $P", "list o", "get-retained o k", "weak s v", "load s",
                           "weak s v; destroy-weak s", "retain v; autorelease v", "push; pop"}) {
    add_expanded(texts,
                 fmt::format("new o; new v copies self; set o k v $P; push; repeat (2|3) {{ {} }}; "
                             "release v; get o k; pop; set o k nil; get o k2",
                             call),
                 "assign|retain-nonatomic|retain|copy-nonatomic|copy");
  }
  return keep_possible(std::move(texts), capabilities);
}

} // namespace assoc::kit
