/* A test, though nothing in its path says so. */

int everywhere(int, int);

int main(int count, char **arguments) { return everywhere(count + 1, !arguments) * 0; }
