def only_read(n):
    return n * 9
