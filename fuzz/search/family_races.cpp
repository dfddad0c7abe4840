#include "families.hpp"

#include <fmt/format.h>

#include <array>
#include <span>

namespace assoc::kit {
namespace {

using Calls = std::span<const std::string_view>;

constexpr std::string_view all_policies = "retain|retain-nonatomic|copy|copy-nonatomic|assign";
constexpr std::string_view retaining = "retain|retain-nonatomic";

/// A key that was stored twice shows again after a set-nil.
constexpr std::string_view audit = "get o k; get o k2; get o k3; get p k; set o k nil; get o k; "
                                   "set o k2 nil; get o k2; release o";

/// In a call, `{w}` is a value and `{k}` a key that the other thread does not use.
void add_race(TraceTexts &texts, std::string_view before, std::string_view first,
              std::string_view second, std::string_view policies, std::string_view after = audit) {
  const auto thread = [](std::string_view calls, const char *value, const char *key) {
    return fmt::format(fmt::runtime(calls), fmt::arg("w", value), fmt::arg("k", key));
  };
  add_expanded(texts,
               fmt::format("new o; new p; new v; new w; new x; {}; thread {{ {} }}; "
                           "thread {{ {} }}; {}",
                           before, thread(first, "w", "k2"), thread(second, "x", "k3"), after),
               policies);
}

void add_pairs(TraceTexts &texts, std::string_view before, Calls calls, std::string_view policies,
               std::string_view after = audit) {
  for (std::size_t first = 0; first < calls.size(); ++first) {
    for (const std::string_view second : calls.subspan(first)) {
      add_race(texts, before, calls[first], second, policies, after);
    }
  }
}

void add_entry_races(TraceTexts &texts) {
  constexpr std::string_view one_entry = "set o k v $P; release v";
  constexpr std::string_view two_entries = "set o k v $P; set o k4 v $P; release v";
  constexpr auto calls =
      std::to_array<std::string_view>({"get o k", "set o k {w} $P; release {w}", "set o k nil",
                                       "remove o; get o k", "set o {k} {w} $P; get o {k}"});
  add_pairs(texts, one_entry, calls, retaining);
  add_pairs(texts, one_entry, Calls(calls).first(3), "copy|copy-nonatomic");
  add_pairs(texts, "set o k v $P", Calls(calls).first(3), "assign");
  add_pairs(texts, two_entries, Calls(calls).subspan(2), "retain");
  add_race(texts, two_entries, "get o k; get o k4; get o k", "remove o", retaining);
  add_race(texts, two_entries, "get o k4", "set o k nil; set o {k} {w} $P", retaining);
  add_race(texts, one_entry, "get o k", "set o k nil; set (o k2|p k) {w} $P", retaining);
  // The policy that is read must be that of the value that is read.
  for (const char *first : {"get o k", "set o k {w} retain", "set o k nil"}) {
    add_race(texts, one_entry, first, "set o k {w} assign", "retain");
    add_race(texts, "set o k v assign", first, "set o k {w} $P; release {w}", "retain");
  }
  add_race(texts, "set o k v $P system; set o k4 v $P; release v", "remove o",
           "(get o k|set o k {w} $P|set o k2 {w} $P system)", "retain");

  add_race(texts, "", "set o k {w} $P", "set o k {w} $P", all_policies);
  add_race(texts, "", "set o k {w} $P; get o k",
           "(get o k|set o k nil|remove o|set o {k} {w} $P|set p k {w} $P)", retaining);
  // What a thread has once seen, its next call must see too.
  add_race(texts, "(|set o k v $P)", "set o k {w} $P",
           "get o k; (remove o|set o k nil|set o k {w} $P); get o k", "retain");
  add_race(texts, "set o k v $P", "(remove o|set o k nil)",
           "get o k; set o (k|{k}) {w} $P; get o k", "retain");
  add_race(texts, "set o k v $P system; release v", "get o k",
           "(set o k nil|set o k {w} $P system)", retaining);
  add_race(texts, "set o k v copy system", "get o k", "set o k nil", "copy");
  add_race(texts, "on notice o { }", "set o k {w} $P", "set o (k|{k}) {w} $P", "retain");
  add_race(texts, "on notice o { }; set o k v $P", "set o {k} {w} $P", "(remove o|set o k nil)",
           "retain");
  add_race(texts, "set p k v $P; release v", "(release p|remove p)", "set o k {w} $P; get o k",
           "retain");
  add_race(texts, "set p k v $P; set o k v $P; release v", "release p",
           "(release o|get o k|set o k nil)", "retain");

  for (const char *optional : {"cas o k (v {w} $P|nil {w} $P|v nil)",
                               "create o k {w} $P; release {w}", "list o", "get-retained o k"}) {
    for (const char *before : {"set o k v $P", ""}) {
      add_race(texts, before, optional, optional, "retain");
      add_race(texts, before, optional, "(set o k {w} $P|remove o; set o {k} {w} $P)", "retain");
    }
  }
  add_race(texts, one_entry, "(get-retained o k|create o k {w} $P)", "set o k nil", retaining);
  add_race(texts, "", "(create o k|cas o k nil) {w} $P", "(create o k|cas o k nil) {w} $P", "copy");
}

void add_count_races(TraceTexts &texts) {
  constexpr std::string_view shared = "retain v; retain v; set o k v $P; set p k v $P";
  constexpr auto calls = std::to_array<std::string_view>(
      {"retain v", "release v", "get o k", "set o {k} v $P", "push; autorelease v; pop"});
  add_pairs(texts, shared, calls, "retain");
  add_race(texts, "retain v", "release v", "release v", "retain");
  add_race(texts, "set o k v $P", "release v", "(set o k nil|remove o|release o)", "retain");
  // An owner's flag may share a word with its count.
  add_race(texts, "retain o", "set o k {w} $P; release {w}", "(retain|release) o", "retain");
  add_race(texts, "retain o; set o k v $P", "(set o k nil|remove o)", "(retain|release) o",
           "retain");
  add_race(texts, "retain o", "set o k {w} $P; release {w}; release o", "release o", "retain");
  // Each thread's pools are its own.
  add_race(texts, "set o k v $P; release v; set p k w $P; release w", "get o k; set o k nil",
           "push; get p k; set p k nil; pop", "retain");
  add_race(texts, "", "autorelease {w}; get o k", "push; autorelease {w}; pop", "retain");
}

void add_weak_races(TraceTexts &texts) {
  constexpr std::string_view loads = "load s; load k2; load k3; release v; load s; load k2; "
                                     "load k3; release w; load s; release x; load s";
  constexpr auto calls = std::to_array<std::string_view>(
      {"load s", "weak s {w}", "weak s nil", "weak {k} v", "weak {k} {w}", "retain v; release v"});
  add_pairs(texts, "weak s v", calls, "retain", loads);
  add_race(texts, "weak s v", "release v", "(load s; load s|weak s {w}|weak s nil|weak {k} {w})",
           "retain", loads);
  add_race(texts, "weak s v; weak t v", "release v", "load s; load t; load s", "retain", loads);
  add_race(texts, "weak s v", "weak s {w}; release v", "load s", "retain", loads);
  add_race(texts, "weak s v; set o k v $P; release v", "load s", "(set o k nil|release o)",
           "retain", loads);
  add_race(texts, "", "weak {k} v", "(weak {k} v|retain v|set v k {w} $P; release {w})", "retain",
           loads);
  add_race(texts, "weak s w; weak t x", "weak s x", "weak t w", "retain", loads);
}

/// One thread takes an object's table through each size, while the other uses it.
void add_growth_of_one_object(TraceTexts &texts) {
  for (const char *other :
       {"get o k", "set o k x $P", "[2 set o b# x $P]", "set o k nil", "list o"}) {
    constexpr std::string_view keys = "[36 get o a#] [2 get o b#] get o k";
    const std::string_view policies = other[0] == 'g' ? retaining : "retain";
    add_race(texts, "set o k v $P", "[36 set o a# w $P]", other, policies, keys);
    add_race(texts, "[36 set o a# w $P] set o k v $P", "[36 set o a# nil]", other, policies, keys);
  }
  // A count may spill from its word into a table, and come back.
  add_race(texts, "retain v; retain v", "[270 retain v]", "(retain|release) v", "retain",
           "[270 release v]");
  add_race(texts, "repeat 272 { retain v }", "[270 release v]", "(retain|release) v", "retain", "");
  // The other thread may take it all the way back meanwhile.
  add_race(texts, "repeat 140 { retain v }", "[140 retain v]", "[140 release v]", "retain", "");
  add_race(texts, "repeat 400 { retain v }", "[270 release v]", "[140 retain v]", "retain", "");
  add_race(texts, "[20 set o b# v $P]", "[20 set o a# w $P]", "[20 set o b# nil]", "retain",
           "[20 get o a#] [20 get o b#]");
  add_race(texts, "[52 new a#] [52 set a# k w $P] set o k v $P; set p k v $P; release v",
           "[52 release a#]", "(get o k; get p k|release o; remove p)", "retain-nonatomic");
  add_race(texts, "weak s v", "[20 weak t# v]", "(load s|weak r v|weak s x)", "retain",
           "release v; load s; load r; [20 load t#]");
}

/// User code waits for the other thread's calls, which cannot end if a lock is held meanwhile.
void add_waits(TraceTexts &texts) {
  constexpr std::string_view others = "get o k; set o k3 x retain; set p k x retain; remove p";
  for (const char *call : {"set o k w $P", "set o k nil", "remove o", "cas o k v w $P"}) {
    add_race(texts, "set o k v $P; release v; on dealloc v { wait }", call, others, retaining);
  }
  add_race(texts, "set p k v $P; release v; on (dealloc v|dealloc p|destruct p) { wait }",
           "release p", "set o k x $P; get o k; remove o", "retain");
  add_race(texts, "(|set o k v retain); on copy w { wait }", "(set|create) o k w $P", others,
           "copy");
  add_race(texts, "on notice o { wait }", "set o k w $P", others, "retain");
  add_race(texts, "weak s v; on dealloc v { wait }", "release v", "load s; weak t x", "retain");
}

} // namespace

TraceTexts race_pair_traces(Capabilities capabilities) {
  TraceTexts texts;
  add_entry_races(texts);
  add_count_races(texts);
  add_weak_races(texts);
  add_waits(texts);
  add_growth_of_one_object(texts);
  return keep_possible(std::move(texts), capabilities);
}

TraceTexts race_lifetime_traces(Capabilities capabilities) {
  constexpr std::string_view entry = "set o k v $P; release v";
  TraceTexts texts;
  add_race(texts, "weak s v", "release v", "load s", "retain", "load s");
  add_race(texts, "weak s v", "weak s {w}; release v", "load s", "retain", "load s");
  add_race(texts, "retain v", "release v", "(|retain v; release v;) release v", "retain", "");
  add_race(texts, "weak s v; set o k v $P; release v", "set o k nil", "load s", "retain");
  add_race(texts, entry, "(get|get-retained) o k", "(set o k {w} $P|remove o)", "retain");
  add_race(texts, entry, "set o k {w} $P", "(set o k {w} $P|set o k nil)", "retain");
  add_race(texts, "", "set o k {w} $P", "set o (k|{k}) {w} $P; (|remove o)", "retain");
  add_race(texts, "", "create o k {w} $P", "(set|create) o k {w} $P; release {w}; set o k nil",
           "retain");
  add_race(texts, "set o k v $P; set o k2 w $P; release v; release w", "get o k; set o k nil",
           "get o k2; set o k2 nil", "retain");
  // A pool that has been large may have left a page for the next one.
  add_race(texts, "set o k v $P; push; repeat 1100 { push; get o k }; repeat 1101 { pop }",
           "autorelease {w}", "autorelease {w}", "retain");
  add_race(texts, "set o k v $P", "cas o k v {w} $P", "set o k {w} $P; set o k v $P", "retain");
  return keep_possible(std::move(texts), capabilities);
}

TraceTexts race_growth_traces(Capabilities capabilities) {
  TraceTexts texts;
  for (const char *other : {"get o k; get p k", "[2 set b# k x $P]", "release o; remove p"}) {
    constexpr std::string_view owners = "[52 get a# k] [2 get b# k] get o k; get p k";
    const std::string made = "[52 new a#] [2 new b#] set o k v $P; set p k v $P; release v; ";
    const std::string_view policy = other[0] == 'g' ? "retain-nonatomic" : "retain";
    add_race(texts, made, "[52 set a# k w $P]", other, policy, owners);
  }
  add_race(texts, "weak s v; [26 new a#]", "[26 weak t# a#]", "(load s|weak r x)", "retain",
           "release v; release x; [26 release a#] load s; load r; [26 load t#]");
  // The first calls of a process.
  add_race(texts, "", "set o k {w} $P", "set (o {k}|p k) {w} $P", "retain");
  add_race(texts, "new C class; new a of C; new b of C", "set a k {w} $P", "set b k {w} $P",
           "retain", "release w; release x; release a; release b");
  return keep_possible(std::move(texts), capabilities);
}

} // namespace assoc::kit
