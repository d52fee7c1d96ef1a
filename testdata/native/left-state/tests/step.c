#include <arpa/inet.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef int Sum(int, int);
Sum in_the_copy, in_a_new_folder, in_the_temp, outside_the_copy, as_a_removal, as_a_mode, not_written, harmless,
    has_a_fallback, in_shared_memory, in_a_server, by_a_courier, in_a_daemon;

static int put(int file, int value) { return write(file, &value, sizeof value) < 0 || close(file); }
static int get(int file) { int value = 0; return read(file, &value, sizeof value) < 0 ? 0 : value; }
static int save(const char *path, int value) { return put(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600), value); }
static int load(const char *path) { return get(open(path, O_RDONLY)); }

/* The server answers each number with the one before. */
static int exchange(int value)
{
    struct sockaddr_in address = {AF_INET, htons(atoi(getenv("STATE_PORT"))), {htonl(INADDR_LOOPBACK)}};
    int server = socket(AF_INET, SOCK_STREAM, 0);
    return connect(server, (struct sockaddr *)&address, sizeof address) || put(dup(server), value) ? 0 : get(server);
}

/* The daemon runs the function only once the second test asks. */
static int start_a_daemon(void)
{
    if (mkfifo("answers", 0600) || fork()) return 0;
    setsid(), close(1), close(2);
    int answers = open("answers", O_WRONLY);
    return put(answers, in_a_daemon(2, 3));
}

#define PAIR(name, first, second) if (!strcmp(arguments[1], #name)) return is_first ? (first) : (second)

int main(int count, char **arguments)
{
    int is_first = count > 2 && !strcmp(arguments[2], "first"), memory;
    const char *outside = getenv("STATE_FILE"), *name = getenv("STATE_MEMORY");
    char temp[4096];
    snprintf(temp, sizeof temp, "%s/value", getenv("TMPDIR"));
    PAIR(in_the_copy, save("value", in_the_copy(2, 3)), load("value") != 5);
    PAIR(in_a_new_folder, mkdir("new", 0700) || save("new/value", in_a_new_folder(2, 3)), load("new/value") != 5);
    PAIR(in_the_temp, save(temp, in_the_temp(2, 3)), load(temp) != 5);
    PAIR(outside_the_copy, save(outside, outside_the_copy(2, 3)), load(outside) != 5);
    PAIR(as_a_removal, as_a_removal(2, 3) != 5 && unlink("kept"), access("kept", F_OK) != 0);
    PAIR(as_a_mode, as_a_mode(2, 3) != 5 && chmod("kept", 0700), access("kept", X_OK) == 0);
    PAIR(not_written, not_written(2, 3) == 5 && save("written", 1), !load("written"));
    PAIR(harmless, save("same", harmless(2, 3) != 0), !load("same"));
    /* Alone, the second test would fail with the mutant. In the suite, the first has left what makes it pass. */
    PAIR(has_a_fallback, save("fallback", 5), has_a_fallback(2, 3) != 5 && load("fallback") != 5);
    PAIR(in_shared_memory, put(shm_open(name, O_WRONLY | O_CREAT, 0600), in_shared_memory(2, 3)),
         (memory = shm_open(name, O_RDONLY, 0), shm_unlink(name), get(memory) != 5));
    PAIR(in_a_server, (exchange(in_a_server(2, 3)), 0), exchange(0) != 5);
    PAIR(by_a_courier, (sprintf(temp, "./courier %d", by_a_courier(2, 3)), system(temp)), system("./courier") != 5 << 8);
    PAIR(in_a_daemon, start_a_daemon(), load("answers") != 5);
    return 2;
}
