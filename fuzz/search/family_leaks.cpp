#include "families.hpp"

#include "generate.hpp"
#include "pattern.hpp"
#include "print.hpp"

namespace assoc::kit {

TraceTexts leak_traces(Capabilities capabilities) {
  // Objects that are made before the loop stay, and those made inside it go in each round.
  constexpr std::string_view pattern = R"(new kept; new u; churn $N { new o; new v; (
     set o k v retain-nonatomic
    |set o k v copy; get o k
    |set o k v assign; set o k nil
    |set o k v retain; set o k u retain; remove o
    |get o k; set o k nil; remove o
    |set kept k+ v retain-nonatomic; set kept k+ nil
    |set kept k v retain; set kept k2 v assign; remove kept
    |set o k v retain-nonatomic; on dealloc v { set o k2 u retain }; release v; release o
    |set o k v retain system; remove o
    |create o k v retain; cas o k nil u retain; list o
    |weak s v; load s; release v; weak s nil
    |weak s v; weak s o; weak s nil
    |weak s v; copy-weak t s; move-weak r t; destroy-weak r; destroy-weak s
    |push; retain v; autorelease v; push; pop; pop
    ) })";
  const bool is_library = capabilities.has(Capability::library);
  TraceTexts texts;
  add_expanded(texts, replaced(std::string(pattern), "$N", is_library ? "4000" : "1500"));
  add_expanded(texts, R"(new u; churn 500 { new o; (
     repeat 20 { set o k+ u retain-nonatomic }; (|repeat 20 { set o k+ nil })
    |repeat 6 { weak s+ o }; release o; repeat 6 { weak s+ nil }
    ) })");
  if (is_library) {
    // What grows, spills or shrinks may leak only then. Classes and tagged pointers never die.
    const Capabilities mortal =
        capabilities.without({Capability::classes, Capability::tagged, Capability::reuse});
    for (const std::string &body : scale_traces_at(20, mortal)) {
      texts.push_back("churn 500 {\n" + body + "\n}");
    }
    // Rare paths, such as those of refusals. The seeds are fixed, so that a gate can rely on them.
    for (std::uint64_t seed = 0; seed < 80; ++seed) {
      if (const Trace body = generate(seed, mortal); !body.has(Op::repeat)) {
        texts.push_back("churn 500 {\n" + trace_text(body) + "}");
      }
    }
    add_expanded(texts, R"(churn 500 { new o; new v; set o k v retain; (
       repeat 800 { push; get o k }; repeat 800 { pop }
      |repeat 140 { new p+; set p+ k v assign; weak s+ p+ }
      |repeat 300 { set o k+ v retain-nonatomic }; repeat 300 { set o k+ nil }
      ) })");
  }
  return keep_possible(std::move(texts), capabilities);
}

} // namespace assoc::kit
