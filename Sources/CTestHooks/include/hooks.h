/// The two halves of `TaskLocal.withValue`, for a caller that is on no task. The push takes over the value.
void local_resources_push_task_local(const void *key, void *value, const void *type);
void local_resources_pop_task_local(void);
