/* Keeps a number in a System V message queue. It is linked statically, so it has no preloaded library. */

#include <stdlib.h>
#include <sys/msg.h>

int main(int count, char **arguments)
{
    struct { long number; } message = {count > 1 ? atoi(arguments[1]) + 100 : 0};
    int queue = msgget(0x4d550000 + atoi(getenv("STATE_PORT")), IPC_CREAT | 0600);
    if (count == 1) return msgrcv(queue, &message, 0, 0, IPC_NOWAIT), msgctl(queue, IPC_RMID, 0), message.number - 100;
    msgrcv(queue, &(long){0}, 0, 0, IPC_NOWAIT);
    return msgsnd(queue, &message, 0, 0);
}
