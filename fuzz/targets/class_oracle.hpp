// The runtime's classes beside their model, for a fuzz target and for property tests.
#pragma once

#include "class_model.hpp"

#include <assoc/runtime.hpp>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

namespace assoc {

/// Any numbers are valid arguments: each is reduced to a class, selector or protocol that exists.
class ClassOracle {
public:
  ClassOracle() {
    for (std::size_t index = 1; index < protocols_.size(); ++index) {
      protocols_[index].adopted = {&protocols_[index / 2]};
      model_.adopt(int(index), int(index / 2));
    }
    define(0, 0);
  }
  ClassOracle(const ClassOracle &) = delete;
  ClassOracle &operator=(const ClassOracle &) = delete;
  ~ClassOracle() { // NOLINT(bugprone-exception-escape): subclasses go first, so none is refused.
    std::for_each(classes_.rbegin(), classes_.rend(), runtime::dispose_class);
  }

  /// The bits of `contents` choose the methods and protocols. One class in eight is a new root.
  void define(unsigned superclass, unsigned contents) {
    const int above = classes_.empty() || superclass % 8 == 7 ? Model::no_class : pick(superclass);
    const auto [members, part] = make_part(contents);
    model_.define(int(classes_.size()), above, part);
    classes_.push_back(
        runtime::define_class({"Oracle" + std::to_string(classes_.size()),
                               above == Model::no_class ? "" : classes_[above]->ro.name, members}));
  }

  void attach(unsigned which, unsigned contents) {
    const auto [members, part] = make_part(contents);
    model_.attach(pick(which), part);
    runtime::attach({classes_[pick(which)]->ro.name, "More", members});
  }

  /// The newest class has no subclasses.
  void dispose_newest() {
    if (classes_.size() > 1) {
      runtime::dispose_class(classes_.back());
      classes_.pop_back();
      model_.dispose(int(classes_.size()));
    }
  }

  [[nodiscard]] bool send_agrees(unsigned which, unsigned name, bool to_class) const {
    runtime::Class *its_class = classes_[pick(which)];
    const runtime::Selector selector = selectors()[name % selector_count];
    const runtime::Ref receiver = to_class ? runtime::Ref(its_class) : runtime::make(its_class);
    const std::optional<int> expected =
        model_.look_up(pick(which), int(name % selector_count), to_class);
    if (runtime::responds_to(runtime::class_of(receiver), selector) != expected.has_value()) {
      return false;
    }
    try {
      return runtime::tagged_number(runtime::send(receiver, selector)) == expected;
    } catch (const runtime::Error &) {
      return !expected;
    }
  }

  [[nodiscard]] bool introspection_agrees(unsigned which, unsigned name) const {
    runtime::Class *its_class = classes_[pick(which)];
    const std::size_t protocol = name % protocols_.size();
    return runtime::conforms_to(its_class, protocols_[protocol]) ==
               model_.conforms(pick(which), int(protocol)) &&
           std::ranges::count(runtime::methods_of(its_class), selectors()[name % selector_count],
                              &runtime::InstalledMethod::selector) ==
               model_.listed(pick(which), int(name % selector_count));
  }

private:
  using Model = model::ClassModel;
  static constexpr unsigned selector_count = 3;

  /// The first and the last share a cache slot.
  static const std::array<runtime::Selector, selector_count> &selectors() {
    static const auto chosen = [] {
      std::array<runtime::Selector, 257> all{};
      std::ranges::generate(
          all, [n = 0]() mutable { return runtime::selector("oracle" + std::to_string(n++)); });
      return std::array{all[0], all[1], all[256]};
    }();
    return chosen;
  }

  [[nodiscard]] int pick(unsigned which) const { return int(which % classes_.size()); }

  std::pair<runtime::Members, Model::Part> make_part(unsigned contents) {
    runtime::Members members;
    Model::Part part;
    for (unsigned bit = 0; bit < 2 * selector_count; ++bit) {
      if (((contents >> bit) & 1) != 0) {
        const int body = ++bodies_;
        (bit < selector_count ? part.methods : part.class_methods)[int(bit % selector_count)] =
            body;
        (bit < selector_count ? members.methods : members.class_methods)
            .push_back({selectors()[bit % selector_count]->name,
                        [body](const runtime::Message &) { return runtime::tagged(body); }});
      }
    }
    if (const unsigned protocol = (contents >> 6) % 4; protocol != 0) {
      part.protocols.insert(int(protocol));
      members.protocols.push_back(&protocols_[protocol]);
    }
    return {members, part};
  }

  Model model_;
  std::vector<runtime::Class *> classes_;
  std::array<runtime::Protocol, 4> protocols_;
  int bodies_ = 0;
};

} // namespace assoc
