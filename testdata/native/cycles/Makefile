loops: gates.o loops.o
	$(CC) -o $@ $^ -pthread

loops.o: tests/loops.c
	$(CC) -c -w $<

test: loops
	./loops && echo passed
