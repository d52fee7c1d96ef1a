/* Each gives 5 for 2 and 3, and its mutant gives -1. */
int in_the_copy(int a, int b) { return a + b; }
int in_a_new_folder(int a, int b) { return a + b; }
int in_the_temp(int a, int b) { return a + b; }
int outside_the_copy(int a, int b) { return a + b; }
int as_a_removal(int a, int b) { return a + b; }
int as_a_mode(int a, int b) { return a + b; }
int not_written(int a, int b) { return a + b; }
int harmless(int a, int b) { return a + b; }
int has_a_fallback(int a, int b) { return a + b; }
int in_shared_memory(int a, int b) { return a + b; }
int in_a_server(int a, int b) { return a + b; }
int by_a_courier(int a, int b) { return a + b; }
int in_a_daemon(int a, int b) { return a + b; }
