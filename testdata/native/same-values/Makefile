CHECKS = -fsanitize=undefined -fno-sanitize-recover=all

check_all: values.o objects.o tests/check.o
	$(CXX) $(CHECKS) -o $@ $^

%.o: %.c
	$(CC) $(CHECKS) -c -o $@ $<

%.o: %.cpp
	$(CXX) $(CHECKS) -c -o $@ $<
