// A fault may show from some size on, or only at that size. So a family either runs at many sizes,
// or does the interesting thing after each step of its growth.
#include "families.hpp"

#include "parse.hpp"
#include "pattern.hpp"
#include "validate.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

namespace assoc::kit {
namespace {

struct Family {
  enum class Sizes : std::uint8_t { many, largest };
  Sizes sizes;
  std::string_view pattern; // `$N` is the size, and `$P` a policy that holds its value.
  std::uint32_t most = 4'200;
  std::uint32_t most_through_a_pipe = 1'030;
};
using enum Family::Sizes;

// clang-format off
constexpr std::array families{
  // Keys.
  Family{many, R"(new o; new w; repeat $N { new v+; set o k+ v+ $P; release v+ }; (
      repeat $N { get o k+ }; get o k; release o
     |remove o; set o k w $P; get o k+; get o k
     |repeat $N { set o k+ nil; get o k+ }; set o k w $P; get o k
     |repeat $N { set o k+ w $P }; repeat $N { get o k+ }
     |on dealloc v+ { get o k+; set o k w $P }; (remove o; get o k|release o)
     |reclass o nil; weak s o; get o k+; release o; load s
     |list o; create o k w $P; cas o k2 nil w $P; list o; get o k+))"},
  Family{many, R"(new o; new v; new w; repeat $N { set o s+ v $P system; set o k+ w $P }
     release v; release w; remove o; repeat $N { get o s+ }; release o)", 300, 70},
  Family{largest, R"(new o; repeat $N { new v+; new w; new u; set o k w retain-nonatomic; release w
     (on dealloc w|on copy u) { set o k+ v+ $P }; set o k u ($P|copy); release u; release v+
     get o k; get o k+ }; repeat $N { get o k+ })", 1'100, 270},
  Family{largest, R"(new o; new w; repeat $N { new v+; set o k+ v+ retain-nonatomic; release v+ }
     repeat $N { on dealloc v+ { get o k+; set o k w $P; set o k nil }; set o k+ nil; get o k })"},
  Family{many, R"(new o; new v; new w; repeat $N { set o a+ v $P; set o b+ w $P }
     repeat $N { set o a+ nil }; repeat $N { set o b+ v $P; set o c+ w $P }
     repeat $N { get o a+; get o c+; set o b+ nil; get o b+ })", 1'100, 270},
  Family{largest, "new o; new v; repeat $N { set o k+ v $P; on notice o { } }; remove o; set o k v $P"},
  // Owners.
  Family{many, R"(repeat $N { new o+; new v+; set o+ k v+ $P; release v+ }; (
      repeat $N { get o+ k }
     |repeat $N { (release|remove) o-; get o+ k }))"},
  Family{largest, R"(new v; repeat $N { new a+; new b+; set a+ k v $P; set b+ k b+ assign }
     repeat $N { (release a+|remove a+|release a+; new c+ at a+; get c+ k) }
     repeat $N { get b+ k; set b+ k nil; get b+ k })"},
  Family{largest, R"(new u; repeat $N { new o; new v; new p+; set o k v retain-nonatomic; release v
     on dealloc v { set p+ k u $P }; (set o k u $P; get o k|remove o|); release o; get p+ k })",
     1'100, 270},
  Family{largest, R"(new u; repeat $N { new o+; new p+; on notice o+ { set p+ k u $P }
     set o+ k u $P; get o+ k; get p+ k })", 1'100, 270},
  Family{largest, R"(new v; repeat $N { new t+ (tagged|class); set t+ k v $P }
     repeat $N { get t+ k })", 300, 70},
  // A lock that is shared by address shows only when user code reaches the same one.
  Family{largest, R"(new o; new v; new w; set o k v (retain|retain-nonatomic); release v
     on dealloc v { repeat $N { new p; set p k w retain; get p k } }
     (set o k w retain|remove o|release o))", 4'200, 270},
  Family{largest, R"(new o; new v; new w
     (on copy v|on notice o) { repeat $N { new p; set p k w retain; get p k } }; set o k v copy)",
     4'200, 270},
  // References.
  Family{many, R"(new o; new v; repeat $N { retain v }; set o k v $P
     (|reclass v nil|weak s v; load s; weak s nil|set v k o $P; remove v); repeat $N { release v }
     release v; get o k; set o k nil)"},
  Family{many, R"(new v; new w; weak s v; set v k w $P; release w; repeat $N { retain v }
     repeat $N { release v }; get v k; release v; (new h|new h at v); load s; get h k)"},
  Family{largest, R"(new v; weak s v; repeat $N { retain v; load s }
     repeat $N { release v; load s }; release v; load s)"},
  Family{many, R"(new o; new v; set o k v $P
     on dealloc o { repeat $N { retain o }; repeat $N { release o }; get o k }; release o)", 300, 70},
  // Pools.
  Family{many, R"(new o; push; repeat $N { new v+; set o k v+ retain; release v+; get o k }
     (|on dealloc v+ { new w; set o k w retain; release w; get o k; set o k nil }
      |push; new w; set o k w retain; release w; get o k; set o k nil; pop); set o k nil; pop)"},
  Family{many, R"(new o; new v; set o k v retain; release v; push; repeat $N { get o k }
     set o k nil; pop)"},
  Family{many, R"(new u; autorelease u; push; new w; autorelease w
     (repeat $N { new v; autorelease v }|on dealloc w { repeat $N { new v; autorelease v } }); pop)"},
  Family{largest, R"(new o; repeat $N { new v; set o k v retain; release v; get o k; push; (
      |new w; set o k w retain; release w; get o k; get o k; set o k nil
       (|on dealloc w { new u; set o k u retain; release u; get o k; get o k; set o k nil })); pop })",
     4'200, 600},
  Family{largest, R"(repeat $N { new v; autorelease v; push; new w; autorelease w
     (|on dealloc w { new u; autorelease u; push; new t; autorelease t; pop }); pop })", 4'200, 600},
  Family{many, R"(new o; repeat $N { push; new v; set o k v retain; release v; get o k }
     set o k nil; repeat $N { pop })"},
  Family{many, R"(push; repeat $N { new v+; on dealloc v+ { autorelease v- } }; autorelease v+; pop)",
     1'030, 130},
  // Weak references. A slot that is not cleared may show only once its address is in use again.
  Family{many, R"(new v; new w; repeat $N { weak s+ v }; (
      repeat $N { load s+ }
     |weak s+ w
     |weak t v; repeat $N { weak s+ w }; load t
     |repeat $N { destroy-weak s+; weak s+ w }
     |repeat $N { copy-weak t+ s+ }
     |repeat $N { move-weak t+ s+; weak s+ w }); release v; (new h|new h at v)
     repeat $N { load s+; load t+ })", 1'100, 270},
  Family{many, R"(repeat $N { new a+; weak s+ a+; new b+; weak t+ b+ }
     repeat $N { (release a+|weak s+ nil); load s+ }
     repeat $N { load t+; release b+; (new h|new h at b+); load t+ })",
     4'200, 520},
  // Erasures, and calls.
  Family{largest, R"(new o; new v; new w; set o k w $P; repeat $N { (
      set o k+ v $P; set o k+ nil
     |set o k2 v $P; set o k2 nil
     |set o k v $P; get o k; set o k w $P
     |remove o; set o k w $P
     |new p; set p k v $P; (remove p|release p)
     |new p; weak s p; load s; (|release p)
     |cas o k+ nil v $P; cas o k+ w w $P
     |create o k+ v $P; get-retained o k+
     |set o k2 v copy); get o k; get o k2 })"},
  // A cache may tell by a narrow counter that nothing has changed.
  Family{many, R"(new o; new p; new v; new w; set o k v $P; get o k; (
      repeat $N { set o k w $P }
     |set o k w $P; repeat $N { set p k w $P }
     |set o k nil; repeat $N { set o k2 w $P; set o k2 nil }
     |repeat $N { remove o }); get o k)", 1'030, 256},
  // Something large inside something large.
  Family{many, R"(new o; push; repeat $N { new a; repeat $N { new b; set a j+ b retain; release b }
     set o k+ a retain; release a (|; get o k+) }; (release o|remove o); pop)", 65, 17},
  Family{many, R"(new o; new p; repeat $N { new v; set o k+ v $P; release v; on dealloc v {
     repeat $N { new w; set p j+ w retain; release w; get p j+ }; (remove p|list p) } }; remove o)",
     34, 10},
  Family{many, R"(new C class; new M metaclass of C; repeat $N { new v; set (C|M) k+ v $P; release v }
     repeat $N { get C k+ }; dispose C)", 300, 33},
  // Rounds of teardown, and deallocs inside deallocs.
  Family{many, R"(new o; repeat $N { new v+; on dealloc v+ { set o (k|k+) v- retain-nonatomic
     release v- } }; set o k v+ retain-nonatomic; release v+; release o)", 1'030, 130},
  Family{many, "repeat $N { new o+; set o+ k o- retain-nonatomic; release o- }; release o+", 1'030, 520},
  Family{many, R"(repeat $N { new o+; new v+; set o+ k v+ retain-nonatomic; release v+
     on dealloc v+ { (set o- k nil|remove o-|release o-) } }; remove o+)", 300, 70},
  Family{many, "new o; repeat $N { new v+; on copy v+ { set o k+ v- copy } }; set o k v+ copy", 130, 40},
  Family{many, R"(new v; new C class forbids; repeat $N { new C class of C }; new o of C
     set o k v $P; get o k)", 40, 10},
};

constexpr std::array large_families{
  Family{largest, R"(new o; new v; repeat $N { retain v }; set o k v $P
     (|reclass v nil|weak s v; load s); repeat $N { release v }; release v; get o k)", 66'000, 66'000},
  Family{largest, R"(new o; new v; set o k v retain; release v; push; repeat $N { get o k }
     set o k nil; pop)", 66'000, 66'000},
  Family{largest, R"(new o; new v; set o k v $P; (|on notice o { }); repeat $N { set o k+ v $P }
     release v; repeat $N { get o k+ }; remove o)", 66'000, 9'000},
  Family{largest, R"(new v; repeat $N { new o+; set o+ k v $P }; release v
     repeat $N { get o+ k })", 66'000, 9'000},
  Family{largest, R"(new o; new v; set o k v retain; release v; push; get o k; set o k nil
     repeat $N { push }; new w; set o k w retain; release w; get o k; set o k nil
     repeat $N { pop }; pop)", 9'000, 9'000}, // GNUstep refuses 10,000 pools on purpose.
  Family{largest, "new v; repeat $N { weak s+ v }; release v; new h (|at v); repeat $N { load s+ }",
     66'000, 9'000},
  Family{largest, R"(repeat $N { new v+; weak s+ v+ }; repeat $N { load s+; release v+; load s+ })",
     66'000, 4'200},
  Family{largest, R"(new o; new v; new w; set o k w $P
     repeat $N { set o k+ v $P; set o k+ v assign; get o k+; set o k+ nil }; get o k)", 66'000, 9'000},
  Family{largest, R"(new o; new v
     repeat $N { new p; set p k v $P; release p; set o k v $P; remove o; get o k })", 66'000, 4'200},
  Family{largest, "push; repeat $N { new v; autorelease v }; pop", 66'000, 4'200},
  Family{largest, R"(new o; new v; new w; set o k v $P; get o k; repeat $N { set o k w $P }; get o k)",
     65'536, 1'024},
  // Each way in which a call can end, including those in which it does nothing.
  Family{largest, R"(new o; new v; new w copies nil; set o k v $P; repeat $N { (
      get o k2; set o k2 nil; remove v; get nil k; set o k v $P
     |cas o k nil v $P; cas o k v v $P
     |create o k w $P; list o
     |set nil k v $P
     |set o k v 2
     |set o k2 w copy
     |push; get-retained o k; pop
     |weak s v; load s; weak s nil; load s
     |weak s v; copy-weak t s; move-weak r t; destroy-weak r
     |reclass o nil) }; set o k3 v $P; get o k; get o k3)", 66'000, 1'100},
  Family{largest, "repeat $N { new o+; set o+ k o- retain-nonatomic; release o- }; release o+",
     limits::dealloc_depth, 1'100},
};
// clang-format on

std::uint32_t most_of(const Family &family, Capabilities capabilities) {
  return capabilities.has(Capability::library) ? family.most : family.most_through_a_pipe;
}

/// Each small one, then those round each power of two, three quarters of one, and 100.
std::vector<std::uint32_t> usual_sizes(bool is_library) {
  std::vector<std::uint32_t> sizes(is_library ? 34 : 17);
  std::iota(sizes.begin(), sizes.end(), 1);
  if (is_library) {
    sizes.insert(sizes.end(),
                 {47,  48,  49,  63,  64,  65,  95,  96,  97,  100, 101,   127,   128,  129,
                  192, 193, 255, 256, 257, 384, 385, 511, 512, 513, 1'000, 1'024, 1'025});
  } else {
    sizes.insert(sizes.end(), {32, 33, 64, 65});
  }
  return sizes;
}

std::string text_at(const std::string &variant, std::uint32_t size, std::string_view policy) {
  return replaced(replaced(variant, "$N", std::to_string(size)), "$P", policy);
}

TraceTexts variants_of(const Family &family, Capabilities capabilities) {
  TraceTexts variants = expand(family.pattern);
  std::erase_if(variants, [&](const std::string &variant) {
    return !capabilities.has_all(parse_trace("", text_at(variant, 1, "retain")).needs());
  });
  return variants;
}

} // namespace

TraceTexts scale_traces(Capabilities capabilities) {
  const bool is_library = capabilities.has(Capability::library);
  std::set<std::pair<std::uint32_t, std::string>> sized;
  for (const Family &family : families) {
    const std::uint32_t most = most_of(family, capabilities);
    std::vector<std::uint32_t> sizes =
        family.sizes == many ? usual_sizes(is_library) : std::vector{most / 30, most / 4};
    std::erase_if(sizes, [&](std::uint32_t size) { return size >= most; });
    sizes.push_back(most);
    for (const std::string &variant : variants_of(family, capabilities)) {
      for (const std::uint32_t size : sizes) {
        // A program gets one policy at each size, by turns.
        const bool is_atomics_turn = sized.size() % 2 == 1;
        sized.emplace(size,
                      text_at(variant, size, is_atomics_turn ? "retain" : "retain-nonatomic"));
        if (is_library) {
          sized.emplace(size,
                        text_at(variant, size, is_atomics_turn ? "retain-nonatomic" : "retain"));
        }
        if (is_library && size <= 129 && capabilities.has(Capability::copy)) {
          sized.emplace(size, text_at(variant, size, size % 2 == 0 ? "copy" : "copy-nonatomic"));
        }
      }
    }
  }
  TraceTexts texts;
  std::ranges::transform(sized, std::back_inserter(texts), [](auto &each) { return each.second; });
  return texts;
}

TraceTexts large_traces(Capabilities capabilities) {
  TraceTexts texts;
  for (const Family &family : large_families) {
    for (const std::string &variant : variants_of(family, capabilities)) {
      texts.push_back(text_at(variant, most_of(family, capabilities), "retain-nonatomic"));
    }
  }
  return texts;
}

TraceTexts scale_traces_at(std::uint32_t size, Capabilities capabilities) {
  TraceTexts texts;
  for (const Family &family : families) {
    for (const std::string &variant : variants_of(family, capabilities)) {
      if (const std::string text = text_at(variant, size, "retain-nonatomic");
          validate(parse_trace("", text)) < 20 * size) {
        texts.push_back(text);
      }
    }
  }
  return texts;
}

Trace random_scale_trace(Random &random, Capabilities capabilities) {
  for (;;) {
    const Family family = random.pick(families);
    const std::uint32_t size = random.between(1, 4U << random.below(8));
    Trace trace = parse_trace("", text_at(random.pick(expand(family.pattern)),
                                          std::min(size, most_of(family, capabilities)),
                                          random.one_in(2) ? "retain" : "retain-nonatomic"));
    if (capabilities.has_all(trace.needs())) {
      return trace;
    }
  }
}

} // namespace assoc::kit
