def under_mocks(n):
    return n * 5
