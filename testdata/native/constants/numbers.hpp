// The comment after each constant gives the verdict and the tier of its mutants.

const int read_by_a_test = 3; // caught compiled
const int read_in_two_files = 4; // caught warm

struct Limits {
    static constexpr long most = 5; // caught warm
};

inline int twice_read() { return read_in_two_files + read_in_two_files; }
bool is_right();
