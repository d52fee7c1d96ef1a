def frozen(n):
    return n * 6


def travelled(n):
    return n * 7


def without_variables(n):
    return n * 8


def with_a_property(n):
    return n + 9


def behind_a_constant(text):
    return len(text) * 2 if text == "open sesame" else 0


def never_run(n):
    return n * 9
