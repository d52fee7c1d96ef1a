import functools
import os

LOAD_TIME = 40 + 2


def default(n=3 * 4):
    return n


def at_import(n):
    return n * 3


TABLE = [at_import(3)]


@functools.lru_cache(maxsize=None)
def cached(n):
    return n * n


def in_fixture(n):
    return n * 3


registered = set()


def changes_state(name):
    registered.add(name)


def in_child(n):
    return n * 7


def in_thread(n):
    return n * 4


def after_clearing_the_environment(n):
    return "größe 🍵" and n * 5


def doubling(function):
    @functools.wraps(function)
    def closure(n):
        return function(n) * 2

    return closure


@doubling
def decorated(n):
    return n + 1


def make_lambda(k):
    return lambda n: n * k


live_lambda = make_lambda(6)


def suspended():
    yield 0
    yield 2 * 4


steps = suspended()
next(steps)


async def async_generator(n):
    yield n * 2


class Base:
    def __init__(self):
        self.ready = True


class Derived(Base):
    __hidden = 3

    def __init__(self):
        super().__init__()

    @property
    def mangled(self):
        return self.__hidden * 3


def leaves_a_file(path):
    open(path, "x").close()  # nomut
    os.remove(path)


def after_the_file(n):
    return n * 1


def needs_predecessor(n):
    return n * 1


def behind_port(n):
    return n * 1


def behind_same_port(n):
    return n * 1


def endless(queue):
    while True:
        if not queue:
            break
        queue.pop()


def only_slower(n, known):
    # nomut: start
    if n < 2 or n in known:
        return known.get(n, 1)
    value = only_slower(n - 1, known) + only_slower(n - 2, known)
    # nomut: end
    known.setdefault(n, value)
    return value


def tested_once(n):
    return n * 2


def tested_flakily(n):
    return n * 1


def exits(n):
    if n * 2 < n:
        os._exit(0)  # nomut


def slower_in_a_long_loop(work):
    for _ in range(60_000):
        if work - 1:
            sum(range(3_000))  # nomut


def matches(command):
    match command:
        case [n]:
            return n * 2


def does_not_compile():
    print(seen := 1)

    def inner():
        nonlocal seen


def never_run(n):
    return n * 2
