/* Stands for a Foundation that has associated objects of its own. It has room for one entry. */
#include <stddef.h>

static const void *its_owner, *its_key, *its_value;

void objc_setAssociatedObject(const void *owner, const void *key, const void *value,
                              unsigned policy __attribute__((unused))) {
  its_owner = owner;
  its_key = key;
  its_value = value;
}

const void *objc_getAssociatedObject(const void *owner, const void *key) {
  return owner == its_owner && key == its_key ? its_value : NULL;
}

void objc_removeAssociatedObjects(const void *owner) {
  its_value = owner == its_owner ? NULL : its_value;
}
