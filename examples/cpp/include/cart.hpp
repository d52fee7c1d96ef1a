#pragma once

#include <vector>

class Cart {
public:
    void add(int cents, int quantity);
    int subtotal() const;
    int total() const;

private:
    struct Line {
        int cents;
        int quantity;
    };
    std::vector<Line> lines;
};
