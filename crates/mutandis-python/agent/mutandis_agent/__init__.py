"""The part of Mutandis that runs in the project's own interpreter. It needs only the standard library."""
