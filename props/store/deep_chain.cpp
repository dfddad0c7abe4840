// MEMORY-3. Built with optimisation and no sanitizer, since it is about the size of stack frames.
#include <assoc/assoc.h>

#include <cstdio>
#include <vector>

#include <pthread.h>

namespace {

constexpr int length = 50'000;

struct Link {
  int references = 1;
};
assoc_store *store = nullptr;
std::vector<Link> links(length);
int started = 0;
int finished = 0;
bool in_order = true;

void release(void * /*context*/, void *object) {
  auto *link = static_cast<Link *>(object);
  if (--link->references == 0) {
    in_order = in_order && link == &links[started++];
    assoc_dealloc(store, link);
    in_order = in_order && link == &links[length - ++finished];
  }
}

void *tear_down_chain(void *policy) {
  assoc_host host{};
  host.retain = [](void *, void *object) { ++static_cast<Link *>(object)->references; };
  host.release = host.autorelease = release;
  host.copy = [](void *, void *) -> void * { return nullptr; };
  store = assoc_create(&host);
  for (int index = 0; index + 1 < length; ++index) {
    links[index + 1].references = 0;
    assoc_set(store, &links[index], nullptr, &links[index + 1],
              *static_cast<assoc_policy *>(policy));
    for (int key = 0; key < index % 7; ++key) {
      assoc_set(store, &links[index], &links[key], &store, ASSOC_ASSIGN);
    }
  }
  release(nullptr, links.data());
  assoc_destroy(store);
  return nullptr;
}

} // namespace

int main() {
  pthread_attr_t attributes{};
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 8 << 20);
  for (assoc_policy policy :
       {assoc_policy{ASSOC_RETAIN}, assoc_policy{ASSOC_RETAIN | ASSOC_SYSTEM}}) {
    links[0].references = 1;
    started = finished = 0;
    pthread_t thread{};
    pthread_create(&thread, &attributes, tear_down_chain, &policy);
    pthread_join(thread, nullptr);
    std::printf("%d of %d owners died\n", finished, length);
    if (finished != length || !in_order) {
      return 1;
    }
  }
}
