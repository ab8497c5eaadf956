// What the test helpers need on Linux, and Swift cannot spell.
#include "hooks.h"

// Part of the concurrency runtime's stable ABI.
extern void swift_task_localValuePush(const void *key, void *value, const void *type) __attribute__((swiftcall));
extern void swift_task_localValuePop(void) __attribute__((swiftcall));

void local_resources_push_task_local(const void *key, void *value, const void *type) {
  swift_task_localValuePush(key, value, type);
}

void local_resources_pop_task_local(void) { swift_task_localValuePop(); }

extern void local_resources_tests_launched(void) __attribute__((weak));

// Runs before the first test.
__attribute__((constructor)) static void launch(void) {
  if (local_resources_tests_launched) local_resources_tests_launched();
}
