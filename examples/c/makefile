CFLAGS = -O2 -Wall -Wextra

even: even.o odd.o

test: even
	test "$$(./even 3)" = odd
	test "$$(./even 4)" = even

clean:
	rm -f even *.o

.PHONY: test clean
