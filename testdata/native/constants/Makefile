check_all: numbers.o narrow.o tests/main.cpp
	$(CXX) -o $@ $^

numbers.o: numbers.hpp
