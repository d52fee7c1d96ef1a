/* Every test calls this, and none checks it. So its mutant's tests are the whole suite. */
int everywhere(int a, int b) { return a + b; }

int with_variables(int a, int b) { return a + b; }
int in_a_folder(int a, int b) { return a + b; }
int expected_to_fail(int a, int b) { return a + b; }
int judged_by_output(int a, int b) { return a + b; }
int only_skips(int a, int b) { return a + b; }
int needs_its_runner(int a, int b) { return a + b; }
int in_another_list(int a, int b) { return a + b; }
int left_out(int a, int b) { return a + b; }
int in_a_changed_process(int a, int b) { return a + b; }
int overflows(int a, int b) { return a - b; }
