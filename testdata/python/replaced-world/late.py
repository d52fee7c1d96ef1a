def under_fake_files(n):
    return n * 3


def unchecked_under_fake_files(n):
    return n * 4
