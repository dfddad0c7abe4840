// From a selector to a method: realisation, +initialize, lookup and the cache.
#include "internal.hpp"

#include <assoc/dense/run_to_end.hpp>
#include <assoc/runtime/message.hpp>

#include <algorithm>
#include <condition_variable>
#include <ranges>

namespace assoc::runtime {
namespace {

using Stage = Class::Writable::Stage;

void flush_caches(Class *its_class) {
  if (its_class->is_realised()) {
    for (auto &slot : its_class->rw.load()->cache) {
      slot.store(nullptr, std::memory_order_relaxed);
    }
    std::ranges::for_each(its_class->subclasses, flush_caches);
  }
}

void put_in_front(Class *its_class, const std::vector<Method> &methods,
                  const std::string &category) {
  for (const Method &method : methods | std::views::reverse) {
    its_class->rw.load()->methods.push_front(
        {selector(method.name), method.body, its_class, category});
  }
}

void put_in_front(Class *its_class, const Members &members, const std::string &category) {
  put_in_front(its_class, members.methods, category);
  put_in_front(its_class->metaclass(), members.class_methods, category);
}

/// Other threads wait for it. The thread that runs it goes on, so it may send messages itself.
void initialise(Class *its_class, std::unique_lock<std::mutex> &guard) {
  auto &finished = forever<std::condition_variable>();
  Class::Writable &rw = realise(its_class);
  if (its_class->ro.superclass != nullptr) {
    initialise(its_class->ro.superclass, guard);
  }
  if (rw.stage != Stage::realised) {
    finished.wait(guard, [&] {
      return rw.stage == Stage::initialised || rw.initialiser == std::this_thread::get_id();
    });
    return;
  }
  rw.stage = Stage::initialising;
  rw.initialiser = std::this_thread::get_id();
  const InstalledMethod *method = search(its_class->metaclass(), selector("initialize"));
  guard.unlock();
  dense::run_each(
      [&] {
        if (method != nullptr) {
          method->body({its_class, method->selector, {}, method->its_class});
        }
      },
      [&] {
        guard.lock();
        rw.stage = Stage::initialised;
        finished.notify_all();
      });
}

[[noreturn]] void fail_to_recognise(Class *start, Selector selector) {
  const bool to_class = start->is_metaclass();
  std::string text =
      (to_class ? "+[" : "-[") + start->ro.name + " " + selector->name + "]: unrecognised selector";
  for (const Class *each = to_class ? start->ro.described : start; each != nullptr;
       each = each->ro.superclass) {
    for (const Category &category : each->categories) {
      for (const Property &property : category.members.properties) {
        if (property.of_class == to_class &&
            (property.name == selector->name ||
             (!property.readonly && property.setter() == selector->name))) {
          throw Error(text.append("; category ")
                          .append(category.class_name)
                          .append("(")
                          .append(category.name)
                          .append(") declares the property ")
                          .append(property.name)
                          .append(" but gives it no accessors; use add_associated_property"));
        }
      }
    }
  }
  throw Error(text);
}

} // namespace

Class::Writable &realise(Class *its_class) {
  if (!its_class->is_realised()) {
    Class *plain = its_class->plain();
    if (plain->ro.superclass != nullptr) {
      realise(plain->ro.superclass);
    }
    plain->rw = new Class::Writable;
    plain->metaclass()->rw = new Class::Writable;
    put_in_front(plain, plain->ro.members, "");
    for (const Category &category : plain->categories | std::views::reverse) {
      put_in_front(plain, category.members, category.name);
    }
  }
  return *its_class->rw.load();
}

void install(Class *its_class, const Category &category) {
  put_in_front(its_class, category.members, category.name);
  flush_caches(its_class);
  flush_caches(its_class->metaclass());
}

const InstalledMethod *search(Class *start, Selector selector) {
  for (Class *each = start; each != nullptr; each = each->ro.superclass) {
    const auto &methods = realise(each).methods;
    if (const auto found = std::ranges::find(methods, selector, &InstalledMethod::selector);
        found != methods.end()) {
      return &*found;
    }
  }
  return nullptr;
}

const InstalledMethod &detail::look_up(Class *start, Selector selector) {
  Class *plain = start->plain();
  std::unique_lock guard(runtime_lock());
  initialise(plain, guard);
  const InstalledMethod *method = search(start, selector);
  if (method == nullptr) {
    fail_to_recognise(start, selector);
  }
  // A cached method would let another thread past an initialiser that is still running.
  bool settled = true;
  for (Class *each = plain; each != nullptr; each = each->ro.superclass) {
    settled = settled && realise(each).stage == Stage::initialised;
  }
  if (settled) {
    auto &cache = realise(start).cache;
    cache[selector->number % cache.size()].store(method, std::memory_order_release);
  }
  return *method;
}

Id send_super(const Message &message) {
  Class *above = message.found_in->ro.superclass;
  if (above == nullptr) {
    throw Error("root class " + message.found_in->ro.name + " has no superclass to send " +
                message.selector->name + " to");
  }
  return detail::invoke(above, message.self, message.selector, message.arguments);
}

Id Message::argument(std::size_t index) const {
  if (index >= arguments.size()) {
    throw Error(selector->name + " was sent with too few arguments");
  }
  return arguments[index];
}

} // namespace assoc::runtime
